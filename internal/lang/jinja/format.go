package jinja

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	percentField = regexp.MustCompile(`%%|%([-0]?)([1-9]\d{0,3})?(?:\.(\d\d?))?([sdxf])|%[^a-zA-Z%]{0,8}.?`)
	braceField   = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}?|\}`)
	braceSpec    = regexp.MustCompile(`^\{(\d{0,3}|[A-Za-z_]\w*)(?::(?:(.)?([<>]))?(0?)([1-9]\d{0,3})?(?:\.(\d\d?))?([sdxf]?))?\}$`)
)

// field is one placeholder of a format.
type field struct {
	written   string
	verb      string // s, d, x or f
	precision string
	width     string
	fill      string
	align     string // <, >, or = to pad between a sign and its digits
}

func (r *run) formatField(f field, v any) string {
	what := "the format " + f.written
	if f.precision != "" && f.verb != "f" {
		panic(r.refuse("%s", what))
	}
	var text string
	switch f.verb {
	case "s":
		text = r.text(v)
	case "d":
		text = strconv.FormatInt(as[int64](r, v, what), 10)
	case "x":
		text = strconv.FormatInt(as[int64](r, v, what), 16)
	case "f":
		precision, _ := strconv.Atoi(cmp.Or(f.precision, "6"))
		text = strconv.FormatFloat(r.float(v), 'f', precision, 64)
	}
	width, _ := strconv.ParseInt(cmp.Or(f.width, "0"), 10, 64)
	return r.pad(text, width, f.fill, f.align)
}

func (r *run) pad(text string, width int64, fill, align string) string {
	padding := r.repeat(fill, max(width, 0)-int64(utf8.RuneCountInString(text)))
	switch {
	case align == "<":
		return text + padding
	case align == "=" && strings.IndexAny(text, "+-") == 0:
		return text[:1] + padding + text[1:]
	}
	return padding + text
}

// fill replaces each field of format, within the limits on text.
func (r *run) fill(format string, fields *regexp.Regexp, replace func(written string) string) string {
	r.spend(len(format))
	size := 0
	return r.text(fields.ReplaceAllStringFunc(format, func(written string) string {
		text := replace(written)
		size += len(text)
		r.checkText(size)
		return text
	}))
}

// percentFormat is Python's format % values.
func (r *run) percentFormat(format string, values any) string {
	rest, ok := values.(tuple)
	if !ok {
		rest = tuple{values}
	}
	text := r.fill(format, percentField, func(written string) string {
		if written == "%%" {
			return "%"
		}
		parts := percentField.FindStringSubmatch(written)
		f := field{written: written, width: parts[2], precision: parts[3], verb: parts[4], fill: " ", align: ">"}
		switch {
		case f.verb == "":
			panic(r.refuse("the format %q", written))
		case len(rest) == 0:
			panic(r.fail("a format has more fields than values"))
		case parts[1] == "-":
			f.align = "<"
		case parts[1] == "0" && f.verb != "s":
			f.fill, f.align = "0", "="
		}
		v := rest[0]
		rest = rest[1:]
		return r.formatField(f, v)
	})
	if len(rest) > 0 {
		panic(r.fail("a format has fewer fields than values"))
	}
	return text
}

// braceFormat is Python's format.format(args).
func (r *run) braceFormat(format string, args arguments) string {
	automatic, numbered := 0, false
	return r.fill(format, braceField, func(written string) string {
		if written == "{{" || written == "}}" {
			return written[:1]
		}
		parts := braceSpec.FindStringSubmatch(written)
		if parts == nil {
			panic(r.refuse("the format %q", written))
		}
		values := args.positional
		i, err := strconv.Atoi(parts[1])
		switch {
		case parts[1] == "":
			i = automatic
			automatic++
		case err == nil:
			numbered = true
		default:
			values, i = args.named, slices.Index(args.names, parts[1])
		}
		if automatic > 0 && numbered {
			panic(r.fail("a format mixes {} with numbered fields"))
		}
		if i < 0 || i >= len(values) {
			panic(r.fail("the field %s of a format has no value", written))
		}
		return r.formatField(r.braceField(parts, values[i]), values[i])
	})
}

// braceField turns a match of braceSpec into a field, with the defaults that Python has for the type of v.
func (r *run) braceField(parts []string, v any) field {
	f := field{written: parts[0], fill: parts[2], align: parts[3], width: parts[5], precision: parts[6], verb: parts[7]}
	_, isText := v.(string)
	zero := parts[4] != ""
	switch {
	case strings.Join(parts[2:], "") == "":
		f.verb = "s"
	case isText && !zero:
		f.verb, f.align = cmp.Or(f.verb, "s"), cmp.Or(f.align, "<")
	case !isNumber(v) || f.verb == "s" || zero && f.align != "":
		panic(r.refuse("the format %s with %s", f.written, kind(r.defined(v))))
	case zero:
		f.fill, f.align = "0", "="
	}
	f.verb, f.fill = cmp.Or(f.verb, "d"), cmp.Or(f.fill, " ")
	return f
}
