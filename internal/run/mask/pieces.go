package mask

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// The masker searches for pieces of secrets, which it stores as hashes. Each kind of piece is hashed with its own
// seed, so that one list can hold all kinds.
var (
	// anywhere is for pieces that are hidden wherever they occur: a whole short secret, or a fragment of a long one.
	anywhere = maphash.MakeSeed()
	// head and tail are for the first and last words of a secret. When a secret is wrapped at a space, its head ends
	// one line and its tail starts the next.
	head, tail = maphash.MakeSeed(), maphash.MakeSeed()
	// quotedEnd is for the first or last piece of a secret that starts or ends with a quote or a backslash. The quotes
	// next to such a piece are hidden with it.
	quotedEnd = maphash.MakeSeed()
)

const (
	// prefixSize is how many of a piece's first bytes choose its slot in pieces.sizes, which has 1<<slotBits of them.
	prefixSize = 4
	slotBits   = 20
)

// pieces is a set of pieces of up to `fragment` bytes. A look-up takes the same few steps however many there are.
// It is not a map, which would take several times the memory for the million pieces of a large pillar.
type pieces struct {
	// hashes are sorted by seal. Those whose top bits are n, after a shift by shift, are hashes[starts[n]:starts[n+1]].
	hashes []uint64
	starts []uint32
	shift  int

	// sizes and tinySizes save most look-ups. An entry has bit n-1 set if an `anywhere` piece of n bytes belongs to it.
	// A piece belongs to its slot in sizes or, if it is shorter than prefixSize, to its first byte in tinySizes.
	sizes     [1 << slotBits]uint16
	tinySizes [256]uint16
	// foldable is whether there is any head or tail.
	foldable bool
}

// slot hashes the first prefixSize bytes of text, by Knuth's multiplicative method.
func slot(text string) uint32 {
	prefix := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return prefix * 2654435761 >> (32 - slotBits)
}

func (p *pieces) add(kind maphash.Seed, piece string) {
	p.hashes = append(p.hashes, maphash.String(kind, piece))
	switch bit := uint16(1) << (len(piece) - 1); {
	case kind == quotedEnd:
	case kind == head, kind == tail:
		p.foldable = true
	case len(piece) < prefixSize:
		p.tinySizes[piece[0]] |= bit
	default:
		p.sizes[slot(piece)] |= bit
	}
}

// seal prepares the set for look-ups, after the last add.
func (p *pieces) seal() {
	slices.Sort(p.hashes)
	p.hashes = slices.Compact(p.hashes)
	// That leaves at most four hashes for each start, on average.
	topBits := bits.Len(uint(len(p.hashes) / 4))
	p.starts, p.shift = make([]uint32, 1<<topBits+1), 64-topBits
	for _, hash := range p.hashes {
		p.starts[hash>>p.shift+1]++
	}
	for n := range 1 << topBits {
		p.starts[n+1] += p.starts[n]
	}
}

func (p *pieces) has(kind maphash.Seed, piece string) bool {
	hash := maphash.String(kind, piece)
	n := hash >> p.shift
	return slices.Contains(p.hashes[p.starts[n]:p.starts[n+1]], hash)
}

// longest returns the length of the longest `anywhere` piece that text starts with, or 0. text must not be empty.
func (p *pieces) longest(text string) int {
	sizes := p.tinySizes[text[0]]
	if len(text) >= prefixSize {
		sizes |= p.sizes[slot(text)]
	}
	for sizes != 0 {
		size := bits.Len16(sizes)
		if size <= len(text) && p.has(anywhere, text[:size]) {
			return size
		}
		sizes &^= 1 << (size - 1)
	}
	return 0
}
