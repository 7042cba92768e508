package manifest

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"unicode/utf8"
)

// converter turns a decoded document into what Argo CD gets by way of JSON text, without making that text.
type converter struct {
	// What is left of the budget.
	bytes, values int64
}

func (c *converter) convert(value any, depth int) (any, error) {
	c.values--
	if c.values < 0 {
		return nil, errValues
	}
	if depth > MaxDepth {
		return nil, errDepth
	}
	var err error
	switch v := value.(type) {
	case string:
		c.bytes -= int64(len(v))
		if c.bytes < 0 {
			return nil, errExpansion
		}
		if !utf8.ValidString(v) {
			return validText(v), nil
		}
	case map[any]any:
		c.values -= mappingWeight
		return c.convertMapping(v, depth)
	case map[string]any:
		c.values -= mappingWeight
		for key, item := range v {
			c.bytes -= int64(len(key))
			if v[key], err = c.convert(item, depth+1); err != nil {
				return nil, err
			}
		}
	case []any:
		for i, item := range v {
			if v[i], err = c.convert(item, depth+1); err != nil {
				return nil, err
			}
		}
	case int:
		return int64(v), nil
	case uint64:
		return float64(v), nil
	case float64:
		return number(v)
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n, nil
		}
		f, _ := v.Float64() // Out of range it is infinite, which number refuses.
		return number(f)
	}
	return value, nil
}

func (c *converter) convertMapping(mapping map[any]any, depth int) (map[string]any, error) {
	fields := make(map[string]any, len(mapping))
	for key, item := range mapping {
		name, err := keyText(key)
		if err != nil {
			return nil, err
		}
		c.bytes -= int64(len(name))
		if c.bytes < 0 {
			return nil, errExpansion
		}
		if fields[name], err = c.convert(item, depth+1); err != nil {
			return nil, err
		}
	}
	if len(fields) < len(mapping) {
		// Argo CD keeps one of the two at random.
		return nil, errors.New(`two keys of one mapping, such as 1 and "1", are the same in JSON: remove one`)
	}
	return fields, nil
}

// validText replaces each stray byte, as encoding/json does. Only !!binary can bring one.
func validText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// number makes a whole float, such as 1e3, the integer that its JSON text reads as.
func number(f float64) (any, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, errors.New("JSON has no infinity and no NaN: put the value in quotes")
	}
	if f == math.Trunc(f) {
		if n, err := strconv.ParseInt(strconv.FormatFloat(f, 'f', -1, 64), 10, 64); err == nil {
			return n, nil
		}
	}
	return f, nil
}

// keyText spells a key as sigs.k8s.io/yaml does.
func keyText(key any) (string, error) {
	switch k := key.(type) {
	case string:
		return validText(k), nil
	case int:
		return strconv.Itoa(k), nil
	case int64:
		return strconv.FormatInt(k, 10), nil
	case bool:
		return strconv.FormatBool(k), nil
	case float64:
		text := strconv.FormatFloat(k, 'g', -1, 32)
		if special, ok := map[string]string{"+Inf": ".inf", "-Inf": "-.inf", "NaN": ".nan"}[text]; ok {
			return special, nil
		}
		return text, nil
	}
	return "", errors.New("a key is null, or too large a number: put it in quotes")
}
