package wire

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

const token = "TOKEN"

// decode feeds the stream in pieces of the given size, and returns messages as "kind=text".
func decode(stream string, piece int) (messages, lines []string) {
	decoder := NewDecoder(token, func(kind, text string) { messages = append(messages, kind+"="+text) }, func(line string) { lines = append(lines, line) })
	for chunk := range slices.Chunk([]byte(stream), piece) {
		_, _ = decoder.Write(chunk)
	}
	decoder.Flush()
	return messages, lines
}

func TestDecoder(t *testing.T) {
	for _, c := range []struct {
		name, stream    string
		messages, lines []string
	}{
		{"terminal", "a\r\n@@TOKEN end 0\r\r\n", []string{"end=0"}, []string{"a"}},
		{"inside a secret", "hun@@TOKEN beat \nter2\n", []string{"beat="}, []string{"hunter2"}},
		{"parts", "@@TOKEN result+ a \n@@TOKEN beat \n@@TOKEN result  b\n", []string{"beat=", "result=a  b"}, nil},
		{"forged", "@@OTHER end 0\nTOKEN end 0\n", nil, []string{"@@OTHER end 0", "TOKEN end 0"}},
		{"cut off", "last@@TOKEN end 1", nil, []string{"last"}},
		{"parts cut off", "@@TOKEN result+ {}\n", nil, nil},
	} {
		for _, piece := range []int{1, 7, 1000} {
			if messages, lines := decode(c.stream, piece); !reflect.DeepEqual(messages, c.messages) || !reflect.DeepEqual(lines, c.lines) {
				t.Errorf("%s in pieces of %d: got %q and %q", c.name, piece, messages, lines)
			}
		}
	}
}

func TestMessageInsideAnOverlongLine(t *testing.T) {
	for _, length := range []int{maxLine + 1, maxLine + lookBehind - 5, 3 * maxLine} {
		for _, piece := range []int{1000, 32 << 10, 8 * maxLine} {
			messages, lines := decode(strings.Repeat("x", length)+"@@TOKEN end 0\nx\n", piece)
			if !slices.Equal(messages, []string{"end=0"}) || len(lines) != 1 || lines[0] != strings.Repeat("x", maxLine)+" [cut]" {
				t.Errorf("%d bytes in pieces of %d: got %q and %d lines", length, piece, messages, len(lines))
			}
		}
	}
}

// FuzzDecoder puts a message anywhere into any other output. Both must come out as they went in.
func FuzzDecoder(f *testing.F) {
	f.Add("one\ntwo\r\n\xff\x00", uint(5), uint(3))
	f.Add("@@@TOKE @@ end 0\n@", uint(3), uint(1))
	f.Add("", uint(0), uint(0))
	f.Fuzz(func(t *testing.T, other string, at, piece uint) {
		if strings.Contains(other, token) || len(other) > maxLine {
			t.Skip()
		}
		at %= uint(len(other) + 1)
		messages, lines := decode(other[:at]+"@@TOKEN note hello\n"+other[at:], int(piece%100)+1)
		if _, want := decode(other, 1<<20); !slices.Equal(messages, []string{"note=hello"}) || !slices.Equal(lines, want) {
			t.Errorf("got %q and %q, want the lines %q", messages, lines, want)
		}
	})
}

func TestPartsOfTwoProcessesStayApart(t *testing.T) {
	var got []string
	d := NewDecoder("T", func(kind, text string) { got = append(got, kind+"="+text) }, func(string) {})
	_, _ = d.Write([]byte("@@T log:1+ a\n@@T log:2+ c\n@@T log:1 b\n@@T log:2 d\n"))
	if joined := strings.Join(got, " "); joined != "log=ab log=cd" {
		t.Errorf("got %q", joined)
	}
}
