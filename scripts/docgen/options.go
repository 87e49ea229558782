package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"reflect"
	"strings"
)

type option struct {
	name, kind, doc string
	// shared is set for an option from an embedded struct, which both provisioners have.
	shared bool
}

// kinds maps Go's types to the names that the docs use for them.
var kinds = map[string]string{
	"string": "string", "bool": "bool", "config.Trilean": "bool", "int": "number", "time.Duration": "duration",
	"[]string": "list(string)", "map[string]string": "map(string)", "[]Environment": "block",
}

// readOptions lists the options of a struct, including those of embedded structs from this module that have the tag squash.
func readOptions(source fs.FS, dir, typeName string) ([]option, error) {
	file, fields, err := findStruct(source, dir, typeName)
	if err != nil {
		return nil, err
	}
	var options []option
	for _, field := range fields {
		if field.Tag == nil {
			continue
		}
		tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
		name, flags, _ := strings.Cut(tag.Get("mapstructure"), ",")
		goType := strings.TrimPrefix(types.ExprString(field.Type), "*")
		if flags == "squash" {
			if innerDir, innerName, ours := resolve(file, dir, goType); ours {
				inner, err := readOptions(source, innerDir, innerName)
				if err != nil {
					return nil, err
				}
				for _, o := range inner {
					o.shared = true
					options = append(options, o)
				}
			}
			continue
		}
		if name == "" || name == "-" {
			continue
		}
		o := option{name: name, kind: kinds[goType], doc: field.Doc.Text()}
		if o.doc == "" {
			return nil, fmt.Errorf("%s: option %s needs a comment", dir, name)
		}
		if o.kind == "" {
			return nil, fmt.Errorf("%s: option %s has the type %s: add it to kinds in scripts/docgen", dir, name, goType)
		}
		if tag.Get("required") == "true" {
			o.kind += ", required"
		}
		options = append(options, o)
	}
	return options, nil
}

func findStruct(source fs.FS, dir, typeName string) (*ast.File, []*ast.Field, error) {
	names, err := fs.Glob(source, path.Join(dir, "*.go"))
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		text, err := fs.ReadFile(source, name)
		if err != nil {
			return nil, nil, err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
		if err != nil {
			return nil, nil, err
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == typeName {
				if body, ok := spec.Type.(*ast.StructType); ok {
					return file, body.Fields.List, nil
				}
			}
		}
	}
	return nil, nil, fmt.Errorf("%s has no struct named %s", dir, typeName)
}

// resolve returns the folder and name of a type that file, in dir, refers to, if it is in this module.
func resolve(file *ast.File, dir, goType string) (typeDir, typeName string, ours bool) {
	qualifier, typeName, qualified := strings.Cut(goType, ".")
	if !qualified {
		return dir, goType, true
	}
	for _, spec := range file.Imports {
		importPath := strings.Trim(spec.Path.Value, `"`)
		name := path.Base(importPath)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name == qualifier {
			typeDir, ours = strings.CutPrefix(importPath, module+"/")
		}
	}
	return typeDir, typeName, ours
}
