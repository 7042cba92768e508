package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Parse returns the documents of a text in UTF-8.
func Parse(data []byte) ([]*Node, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, errors.New("it is in UTF-16, for which no diff can be made; save it as UTF-8")
	}
	if bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n")) {
		return nil, errors.New("a line ends in a carriage return alone; save it with LF or CRLF line ends")
	}
	s := scanner{text: &text{data: data}, pos: len(data) - len(bytes.TrimPrefix(data, []byte(byteOrderMark)))}
	decoder := yaml.NewDecoder(bytes.NewReader(mask(data)))
	var docs []*Node
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		root := &Node{text: s.text, syntax: doc.Content[0]}
		if !isOmitted(root.syntax) {
			s.passMarkers()
		}
		s.value(root)
		if s.lost != nil {
			return nil, fmt.Errorf("line %d is YAML of a form that cannot be edited; write it more plainly", s.lost.Line)
		}
		docs = append(docs, root)
	}
}

var surrogate = regexp.MustCompile(`\\u[dD][89a-fA-F]`)

// mask hides what Argo CD accepts and the parser does not, and moves no byte: JSON's surrogate pairs, and stray bytes.
func mask(data []byte) []byte {
	data = surrogate.ReplaceAllLiteral(data, []byte(`\u00`))
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 {
			data[i] = 'x'
		}
		i += size
	}
	return data
}

// scanner walks the text beside its syntax tree, because the parser does not tell where a value ends.
type scanner struct {
	*text
	pos int
	// lost is the first node that was not where the scanner looked for it.
	lost *yaml.Node
}

func (s *scanner) passMarkers() {
	for {
		s.pos = s.token(s.pos)
		switch word := string(s.word(s.pos)); {
		case word == "---" || word == "...":
			s.pos += len(word)
		case strings.HasPrefix(word, "%"):
			s.pos = s.lineEnd(s.pos)
		default:
			return
		}
	}
}

// accept passes over the next token, if it is c.
func (s *scanner) accept(c byte) bool {
	next := s.token(s.pos)
	if s.at(next) != c {
		return false
	}
	s.pos = next + 1
	return true
}

func (s *scanner) expect(c byte, y *yaml.Node) {
	if !s.accept(c) && s.lost == nil {
		s.lost = y
	}
}

func isOmitted(y *yaml.Node) bool {
	return y.Kind == yaml.ScalarNode && y.Value == "" && y.Style == 0 && y.Anchor == ""
}

func (s *scanner) value(n *Node) {
	y := n.syntax
	if isOmitted(y) || s.lost != nil {
		n.start, n.end = s.pos, s.pos
		return
	}
	n.start = s.token(s.pos)
	for _, has := range []bool{y.Anchor != "", y.Style&yaml.TaggedStyle != 0} {
		if has {
			s.pos = s.token(s.pos)
			s.pos += len(s.word(s.pos))
		}
	}
	switch {
	case y.Kind == yaml.AliasNode:
		s.aliases = append(s.aliases, y)
		s.expect('*', y)
		s.pos = min(s.pos+len(y.Value), len(s.data))
	case y.Kind == yaml.MappingNode:
		s.mapping(n)
	case y.Kind == yaml.SequenceNode:
		s.list(n)
	case n.isBlockScalar():
		s.blockScalar(y)
	case y.Style&yaml.DoubleQuotedStyle != 0:
		s.quoted('"', y)
	case y.Style&yaml.SingleQuotedStyle != 0:
		s.quoted('\'', y)
	case y.Value != "":
		s.pos = s.token(s.pos)
		s.characters(y.Value)
	}
	n.end = s.pos
}

func (s *scanner) mapping(n *Node) {
	// A single pair in a flow list needs no braces.
	braced := n.isFlow() && s.accept('{')
	for i := 0; i < len(n.syntax.Content); i += 2 {
		key := n.syntax.Content[i]
		child := &Node{Key: key.Value, text: s.text, parent: n, syntax: n.syntax.Content[i+1], head: s.token(s.pos)}
		if string(s.word(child.head)) == "?" {
			s.accept('?')
		}
		s.value(&Node{text: s.text, parent: n, syntax: key})
		if !s.accept(':') && !isOmitted(child.syntax) {
			s.expect(':', key)
		}
		s.child(child, braced)
	}
	if braced {
		s.expect('}', n.syntax)
	}
}

func (s *scanner) list(n *Node) {
	if n.isFlow() {
		s.expect('[', n.syntax)
	} else if !s.sawList && n.parent != nil && !n.parent.IsList() {
		s.sawList, s.flushLists = true, s.column(s.token(s.pos)) == s.column(n.head)
	}
	for _, item := range n.syntax.Content {
		child := &Node{text: s.text, parent: n, syntax: item, head: s.token(s.pos)}
		if !n.isFlow() {
			s.expect('-', item)
		}
		s.child(child, n.isFlow())
	}
	if n.isFlow() {
		s.expect(']', n.syntax)
	}
}

func (s *scanner) child(n *Node, comma bool) {
	n.body = s.pos
	s.value(n)
	n.parent.Children = append(n.parent.Children, n)
	if comma {
		s.accept(',')
	}
}

func (s *scanner) quoted(quote byte, y *yaml.Node) {
	s.expect(quote, y)
	for ; s.pos < len(s.data); s.pos++ {
		switch c := s.data[s.pos]; {
		case quote == '"' && c == '\\', quote == '\'' && c == quote && s.at(s.pos+1) == quote:
			s.pos++
		case c == quote:
			s.pos++
			return
		}
	}
	s.pos = len(s.data)
}

func (s *scanner) blockScalar(y *yaml.Node) {
	s.pos = s.lineEnd(s.token(s.pos))
	s.characters(y.Value)
	s.pos = s.lineEnd(s.pos)
	// Under |+ the blank lines that follow are part of the value.
	content := strings.TrimRight(y.Value, " \t\n")
	blank := strings.Count(y.Value[len(content):], "\n")
	if content != "" {
		blank--
	}
	for range blank {
		s.pos = s.lineEnd(s.nextLine(s.pos))
	}
}

// characters passes over a scalar that has no escapes. Folding and indentation change only its white space.
func (s *scanner) characters(value string) {
	isSpace := func(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
	for i := range len(value) {
		if isSpace(value[i]) {
			continue
		}
		for isSpace(s.at(s.pos)) {
			s.pos++
		}
		s.pos = min(s.pos+1, len(s.data))
	}
}
