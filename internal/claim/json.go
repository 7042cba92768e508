package claim

import (
	"bytes"

	json "github.com/go-json-experiment/json/v1"
)

// object keeps its values as text, so that large integers and escapes survive an edit.
type object map[string]json.RawMessage

func lookup(value []byte, path ...string) (json.RawMessage, bool, error) {
	for _, key := range path {
		var o object
		if err := json.Unmarshal(value, &o); err != nil {
			return nil, false, err
		}
		var found bool
		if value, found = o[key]; !found {
			return nil, false, nil
		}
	}
	return value, true, nil
}

// without removes parent.key. With prune, a parent that this empties goes too.
func without(text []byte, parent, key string, prune bool) ([]byte, error) {
	return edit(text, parent, prune, func(inner object) { delete(inner, key) })
}

// with sets parent.key to a JSON value.
func with(text []byte, parent, key, value string) ([]byte, error) {
	return edit(text, parent, false, func(inner object) { inner[key] = json.RawMessage(value) })
}

func edit(text []byte, parent string, prune bool, change func(inner object)) ([]byte, error) {
	outer, err := decodeObject(text)
	if err != nil {
		return nil, err
	}
	inner, err := decodeObject(outer[parent])
	if err != nil {
		return nil, err
	}
	change(inner)
	if prune && len(inner) == 0 {
		delete(outer, parent)
	} else if outer[parent], err = inner.encode(); err != nil {
		return nil, err
	}
	return outer.encode()
}

// decodeObject takes no text, and null, for an empty object.
func decodeObject(text []byte) (o object, err error) {
	if len(text) > 0 {
		err = json.Unmarshal(text, &o)
	}
	if o == nil {
		o = object{}
	}
	return o, err
}

// encode ends the text with a newline, as kubectl does in last-applied.
func (o object) encode() ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(o)
	return buf.Bytes(), err
}
