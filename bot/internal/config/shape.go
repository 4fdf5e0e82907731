package config

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/BurntSushi/toml"
)

type kind int

const (
	kindLiteral kind = iota // a number, true or false
	kindText
	kindDate
	kindList
	kindTable
)

// shape is what the parser knows about one value.
type shape struct {
	kind kind
	text string
	line int
}

// UnmarshalTOML always fails, because the parser reveals a value's line only in an error.
func (s *shape) UnmarshalTOML(value any) error {
	switch value := value.(type) {
	case string:
		s.kind, s.text = kindText, value
	case time.Time:
		s.kind, s.text = kindDate, value.Format(time.RFC3339)
	default:
		switch reflect.ValueOf(value).Kind() {
		case reflect.Map:
			s.kind = kindTable
		case reflect.Slice:
			s.kind = kindList
		default:
			s.text = fmt.Sprint(value)
		}
	}
	return errors.ErrUnsupported
}

func (d *decoder) inspect(value toml.Primitive) shape {
	var s shape
	if parseErr, ok := errors.AsType[toml.ParseError](d.meta.PrimitiveDecode(value, &s)); ok {
		s.line = parseErr.Position.Line
	}
	return s
}

// entries returns a table's values by name and notes their lines.
func (d *decoder) entries(key string, value toml.Primitive) map[string]toml.Primitive {
	var entries map[string]toml.Primitive
	if d.inspect(value).kind != kindTable || d.meta.PrimitiveDecode(value, &entries) != nil {
		d.fail(key, "this is a section; write ["+key+"] on a line of its own, with its settings below")
	}
	for name, entry := range entries {
		d.lines[join(key, name)] = d.line(entry)
	}
	return entries
}

// line also places a table that only a dotted key, as in [a.b], brought about.
func (d *decoder) line(value toml.Primitive) int {
	s := d.inspect(value)
	var entries map[string]toml.Primitive
	if s.line == 0 && s.kind == kindTable && d.meta.PrimitiveDecode(value, &entries) == nil {
		for _, entry := range entries {
			if line := d.line(entry); s.line == 0 || line < s.line {
				s.line = line
			}
		}
	}
	return s.line
}

// items returns a list's values; a lone value is a list of one.
func (d *decoder) items(value toml.Primitive) []toml.Primitive {
	var items []toml.Primitive
	if d.meta.PrimitiveDecode(value, &items) != nil {
		return []toml.Primitive{value}
	}
	return items
}

func join(table, name string) string {
	if table == "" {
		return name
	}
	return table + "." + name
}
