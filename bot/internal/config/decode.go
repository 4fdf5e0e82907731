package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/pipe-chatops/pipe/bot/internal/spelling"
)

// decoder fills a Config from a parsed file and gathers all its mistakes.
type decoder struct {
	file string
	meta toml.MetaData
	env  environment
	// lines has an entry for each key that the file sets.
	lines map[string]int
	// unset maps a key to the variable that it found unset.
	unset map[string]string

	mistakes []*Error
	hints    []string
	secrets  []string
}

func (d *decoder) fail(key, problem string) {
	d.mistakes = append(d.mistakes, &Error{File: d.file, Line: d.lines[key], Key: key, Problem: problem})
}

func (d *decoder) written(key string) bool {
	_, ok := d.lines[key]
	return ok
}

// section fills a struct from a table's entries and its own defaults.
func (d *decoder) section(key string, entries map[string]toml.Primitive, target reflect.Value) {
	var names []string
	for name, field := range settings(target.Type()) {
		names = append(names, name)
		into := target.FieldByIndex(field.Index)
		if entry, ok := entries[name]; ok {
			d.value(join(key, name), entry, into, field.Tag)
		} else if into.Kind() == reflect.Struct {
			d.section(join(key, name), nil, into)
		} else if preset, ok := field.Tag.Lookup("default"); ok {
			d.assign(join(key, name), []string{preset}, into, field.Tag)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !slices.Contains(names, name) {
			d.fail(join(key, name), "unknown key; "+suggestKey(key, name, names))
		}
	}
}

func (d *decoder) value(key string, value toml.Primitive, target reflect.Value, tag reflect.StructTag) {
	switch {
	case target.Type() == reflect.TypeFor[Plugin]():
		target.Set(reflect.ValueOf(d.plugin(key, value)))
	case target.Kind() == reflect.Struct:
		d.section(key, d.entries(key, value), target)
	case target.Kind() == reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for name, entry := range d.entries(key, value) {
			element := reflect.New(target.Type().Elem()).Elem()
			d.value(join(key, name), entry, element, tag)
			target.SetMapIndex(reflect.ValueOf(name), element)
		}
	case target.Kind() != reflect.Slice && d.inspect(value).kind == kindList:
		d.fail(key, "this takes one value, not a list; remove the brackets")
	default:
		var texts []string
		for _, item := range d.items(value) {
			s := d.inspect(item)
			if s.kind == kindList || s.kind == kindTable {
				d.fail(key, "this takes a plain value, not a table or a list of lists")
				return
			}
			texts = append(texts, s.text)
		}
		d.assign(key, texts, target, tag)
	}
}

// settings yields a struct's settings by their names in the file.
func settings(section reflect.Type) func(func(string, reflect.StructField) bool) {
	return func(yield func(string, reflect.StructField) bool) {
		for field := range section.Fields() {
			if name := field.Tag.Get("toml"); name != "" && name != "-" && !yield(name, field) {
				return
			}
		}
	}
}

// suggestKey names the valid key that was most likely meant, here or in another section.
func suggestKey(table, name string, valid []string) string {
	best, similar := spelling.Nearest(name, valid)
	if homes := sectionsWith(name); len(homes) > 0 && (!similar || table == "") {
		return "it belongs " + strings.Join(homes, " or ")
	}
	if similar {
		return "did you mean " + join(table, best) + "?"
	}
	return "the nearest is " + join(table, best) + " (valid here: " + strings.Join(valid, ", ") + ")"
}

func sectionsWith(wanted string) []string {
	var homes []string
	for name, field := range settings(reflect.TypeFor[Config]()) {
		if name == wanted {
			homes = append(homes, "at the top level, outside any [section]")
		}
		if field.Type.Kind() != reflect.Struct {
			continue
		}
		for inner := range settings(field.Type) {
			if inner == wanted {
				homes = append(homes, "under ["+name+"]")
			}
		}
	}
	return homes
}
