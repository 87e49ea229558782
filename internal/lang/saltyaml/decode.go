package saltyaml

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Decode reads one YAML document as Salt's loader does: yes is true, 0755 is
// 755, 22:22 is 1342, a date is text, and a repeated key is an error. Empty
// text gives nil. An alias becomes a copy. Tags for types that a value cannot
// hold (!!binary, !!set, !!omap, !!pairs) are refused.
//
// The limits are 8 MiB of text, 100 levels of nesting and, with aliases
// expanded, 32 MiB of scalars and 2,000,000 values. Any error but that for the
// size of the text is an *Error.
func Decode(data []byte) (any, error) { return DecodeFrom(Source{}, data) }

// Source says where a text came from.
type Source struct {
	File string
	// Line, if set, turns a line of text that a template made into a line of File.
	Line func(int) int
}

func (s Source) line(n int) int {
	if s.Line == nil {
		return n
	}
	return s.Line(n)
}

// locate changes the line of an *Error from one of the text to one of File.
func (s Source) locate(err error) error {
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.Line = s.line(fault.Line)
	}
	return err
}

// DecodeFrom is Decode, with positions and errors that refer to source.
func DecodeFrom(source Source, data []byte) (any, error) {
	v, err := decode(source, data)
	return v, source.locate(err)
}

func decode(source Source, data []byte) (any, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the text is longer than the limit of %d MiB", MaxBytes>>20)
	}
	text, err := CleanText(data)
	if err != nil {
		return nil, err
	}
	root, err := parse(text, refusedInFile)
	if root == nil {
		return nil, err
	}
	if err := checkLimits(root, maxExpandedBytes); err != nil {
		return nil, err
	}
	return builder{source: source}.value(root)
}

// builder turns nodes that passed checkLimits into values.
type builder struct {
	source Source
	secret bool // errors must not quote the text
}

// quote returns a part of the text for an error, with a space before it.
func (b builder) quote(text string) string {
	if b.secret {
		return ""
	}
	return fmt.Sprintf(" %q", text)
}

func (b builder) value(n *yaml.Node) (any, error) {
	n = target(n)
	tag := explicitTag(n)
	switch {
	case n.Kind == yaml.ScalarNode:
		return b.scalar(n)
	case n.Kind == yaml.MappingNode && (tag == "" || tag == "!!map"):
		return b.mapping(n)
	case n.Kind == yaml.SequenceNode && (tag == "" || tag == "!!seq"):
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			var err error
			if list[i], err = b.value(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	return nil, b.badTag(n)
}

func (b builder) scalar(n *yaml.Node) (any, error) {
	tag := explicitTag(n)
	switch {
	case tag == "" && n.Style != 0, tag == "!!str", tag == "!!python/unicode", tag == "!!timestamp":
		return n.Value, nil
	case tag == "!!null":
		return nil, nil
	}
	v, err := plainScalar(n.Value)
	if tag == "!!float" && intForm.MatchString(n.Value) {
		v, err = parseFloat(n.Value)
	}
	if err != nil {
		return nil, errorAt(n.Line, "%v", err)
	}
	_, isBool := v.(bool)
	_, isFloat := v.(float64)
	if tag == "" || tag == "!!bool" && isBool || tag == "!!float" && isFloat || tag == "!!int" && intForm.MatchString(n.Value) {
		return v, nil
	}
	return nil, b.badTag(n)
}

func (b builder) badTag(n *yaml.Node) error {
	name := ""
	// Name only the standard tags. Any other may really be an unquoted password that starts with an exclamation mark.
	if slices.Contains(strings.Fields("!!binary !!set !!omap !!pairs !!int !!float !!bool !!str !!map !!seq"), n.Tag) {
		name = b.quote(n.Tag)
	}
	return errorAt(n.Line, "the tag%s is not supported on this value; quote text that starts with an exclamation mark", name)
}

func (b builder) mapping(n *yaml.Node) (*Map, error) {
	pairs, err := flatten(n)
	if err != nil {
		return nil, err
	}
	m := &Map{entries: make([]entry, 0, len(pairs)), index: make(map[any]int, len(pairs))}
	for _, p := range pairs {
		e := entry{at: Position{b.source.File, b.source.line(p.key.Line)}}
		switch key := target(p.key); {
		case key.Kind != yaml.ScalarNode:
			return nil, errorAt(p.key.Line, "a key is a list or a mapping; quote text that starts with a brace or a bracket")
		case key.Style == 0 && key.Value == "=":
			e.key = key.Value
		default:
			if e.key, err = b.scalar(key); err != nil {
				return nil, err
			}
		}
		if m.find(e.key) != nil {
			return nil, b.repeatedKey(p.key.Line, target(p.key).Value)
		}
		if e.value, err = b.value(p.value); err != nil {
			return nil, err
		}
		if list := target(p.value); list.Kind == yaml.SequenceNode {
			for _, item := range list.Content {
				e.itemLines = append(e.itemLines, b.source.line(item.Line))
			}
		}
		m.add(e)
	}
	return m, nil
}

func (b builder) repeatedKey(line int, key string) error {
	return errorAt(line, "the key%s occurs twice in one mapping", b.quote(key))
}

type pair struct{ key, value *yaml.Node }

// flatten lists a mapping's pairs with its merge keys resolved. Salt drops a
// merged key only where the mapping itself spells it the same way, so a key
// that two merged mappings share counts as repeated.
func flatten(n *yaml.Node) ([]pair, error) {
	var merged []pair
	own := make([]pair, 0, len(n.Content)/2)
	for kv := range slices.Chunk(n.Content, 2) {
		if target(kv[0]).Tag != "!!merge" {
			own = append(own, pair{kv[0], kv[1]})
			continue
		}
		sources := kv[1:]
		if list := target(kv[1]); list.Kind == yaml.SequenceNode {
			sources = list.Content
		}
		for _, source := range slices.Backward(sources) {
			if target(source).Kind != yaml.MappingNode {
				return nil, errorAt(source.Line, "a merge key needs a mapping or a list of mappings")
			}
			pairs, err := flatten(target(source))
			if err != nil {
				return nil, err
			}
			merged = append(merged, pairs...)
		}
	}
	if len(merged) == 0 {
		return own, nil
	}
	spelled := map[string]bool{}
	for _, p := range own {
		spelled[target(p.key).Value] = true
	}
	merged = slices.DeleteFunc(merged, func(p pair) bool { return spelled[target(p.key).Value] })
	return append(merged, own...), nil
}

func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func explicitTag(n *yaml.Node) string {
	if n.Style&yaml.TaggedStyle == 0 {
		return ""
	}
	return n.Tag
}
