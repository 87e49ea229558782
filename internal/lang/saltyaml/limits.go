package saltyaml

import "go.yaml.in/yaml/v3"

const (
	// MaxBytes is the longest text that Decode reads.
	MaxBytes = 8 << 20
	// MaxInlineBytes is the longest text that DecodeInline reads, and the most
	// that its scalars may add up to once aliases are expanded.
	MaxInlineBytes = 1 << 20

	maxExpandedBytes = 32 << 20
	maxValues        = 2_000_000
	maxDepth         = 100
)

// extent is the size of a node with its aliases expanded.
type extent struct{ bytes, values, depth int }

// meter checks a document's limits and anchors without expanding any alias.
type meter struct {
	maxBytes int
	names    map[string]bool
	anchored map[*yaml.Node]extent
}

func checkLimits(root *yaml.Node, maxBytes int) error {
	m := meter{maxBytes: maxBytes, names: map[string]bool{}, anchored: map[*yaml.Node]extent{}}
	_, err := m.measure(root)
	return err
}

func (m *meter) measure(n *yaml.Node) (extent, error) {
	if n.Kind == yaml.AliasNode {
		size, complete := m.anchored[n.Alias]
		if !complete {
			return size, errorAt(n.Line, "an alias refers to a value that contains it")
		}
		return size, nil
	}
	if n.Anchor != "" {
		if m.names[n.Anchor] {
			return extent{}, errorAt(n.Line, "an anchor's name is used a second time, which Salt refuses")
		}
		m.names[n.Anchor] = true
	}

	size := extent{bytes: len(n.Value), values: 1}
	if n.Kind != yaml.ScalarNode {
		size.depth = 1
	}
	for _, child := range n.Content {
		inner, err := m.measure(child)
		if err != nil {
			return size, err
		}
		size = extent{size.bytes + inner.bytes, size.values + inner.values, max(size.depth, inner.depth+1)}
		switch {
		case size.depth > maxDepth:
			return size, tooDeep(child.Line)
		case size.values > maxValues:
			return size, errorAt(child.Line, "with aliases expanded, the data passes the limit of %d values", maxValues)
		case size.bytes > m.maxBytes:
			return size, errorAt(child.Line, "with aliases expanded, the data passes the limit of %d MiB", m.maxBytes>>20)
		}
	}
	if n.Anchor != "" {
		m.anchored[n] = size
	}
	return size, nil
}

func tooDeep(line int) error {
	return errorAt(line, "the data is nested deeper than the limit of %d levels", maxDepth)
}
