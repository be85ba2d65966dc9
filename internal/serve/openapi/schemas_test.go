package openapi

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the schemas of openapi.yaml again")

const schemasStart = "\n  schemas:\n"

var (
	schemaReference = regexp.MustCompile(`#/components/schemas/(\w+)`)
	description     = regexp.MustCompile(`(?m)(, |\n +)description: ".*"`)
	goName          = regexp.MustCompile(`\b[A-Z]\w*`)
)

// TestTheSchemasAreThoseOfTheGoTypes leaves descriptions out, so that a comment can be reworded freely.
func TestTheSchemasAreThoseOfTheGoTypes(t *testing.T) {
	paths, written, _ := strings.Cut(string(source), schemasStart)
	derived := readView(t).schemasFor(paths)
	if *update {
		if err := os.WriteFile("openapi.yaml", []byte(paths+schemasStart+derived), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := gocmp.Diff(description.ReplaceAllString(written, ""), description.ReplaceAllString(derived, "")); diff != "" {
		t.Errorf("openapi.yaml is out of date; run go test ./internal/serve/openapi -update\n%s", diff)
	}
}

// declarations are the types of package view, by name.
type declarations struct {
	t     *testing.T
	types map[string]*ast.TypeSpec
}

func readView(t *testing.T) declarations {
	d := declarations{t, map[string]*ast.TypeSpec{}}
	files, _ := filepath.Glob("../../view/*.go")
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				for _, spec := range group.Specs {
					spec := spec.(*ast.TypeSpec)
					spec.Doc, d.types[spec.Name.Name] = cmp.Or(spec.Doc, group.Doc), spec
				}
			}
		}
	}
	return d
}

// schemasFor writes the schemas that text refers to, and those that they refer to.
func (d declarations) schemasFor(text string) (all string) {
	schemas := map[string]string{}
	for ahead := []string{text}; len(ahead) > 0; ahead = ahead[1:] {
		for _, match := range schemaReference.FindAllStringSubmatch(ahead[0], -1) {
			if name := match[1]; schemas[name] == "" {
				schemas[name] = d.schema(name)
				ahead = append(ahead, schemas[name])
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		all += "    " + name + ":" + schemas[name] + "\n"
	}
	return all
}

// schema takes PageOfT for Page[T], and TRequest for a T that is sent to the core, which
// needs no key in particular and refuses unknown ones.
func (d declarations) schema(name string) string {
	const indent = "\n      "
	name, isRequest := strings.CutSuffix(name, "Request")
	name, item, _ := strings.Cut(name, "Of")
	spec := d.types[name]
	if spec == nil {
		d.t.Fatalf("package view has no type %s", name)
	}
	if _, ok := spec.Type.(*ast.StructType); !ok {
		return " {" + d.typeOf(spec.Type, "") + described(", ", spec.Doc.Text(), nil) + "}"
	}
	properties, keys := d.properties(name, item), map[string]string{}
	var required []string
	for _, p := range properties {
		if keys[p.field] = p.key; !p.optional {
			required = append(required, p.key)
		}
	}
	delete(keys, name)
	text := indent + "type: object" + described(indent, spec.Doc.Text(), keys)
	if isRequest {
		text += indent + "additionalProperties: false"
	} else if len(required) > 0 {
		text += indent + "required: [" + strings.Join(required, ", ") + "]"
	}
	text += indent + "properties:"
	for _, p := range properties {
		text += fmt.Sprintf("%s  %s: {%s%s}", indent, p.key, p.schema, described(", ", p.comment, keys))
	}
	return text
}

// described turns a Go comment into a description, in which fields go by their keys.
func described(separator, comment string, keys map[string]string) string {
	if comment == "" {
		return ""
	}
	return separator + "description: " + strconv.Quote(goName.ReplaceAllStringFunc(strings.Join(strings.Fields(comment), " "), func(word string) string {
		if key := keys[word]; key != "" {
			return "`" + key + "`"
		}
		return word
	}))
}

type property struct {
	field, key, schema, comment string
	optional                    bool
}

// properties lists a struct's fields, and those that it embeds. item stands for T in a Page.
func (d declarations) properties(name, item string) (all []property) {
	for _, field := range d.types[name].Type.(*ast.StructType).Fields.List {
		if page, generic := field.Type.(*ast.IndexExpr); field.Names == nil && generic {
			all = append(all, d.properties("Page", page.Index.(*ast.Ident).Name)...)
			continue
		} else if field.Names == nil {
			all = append(all, d.properties(field.Type.(*ast.Ident).Name, "")...)
			continue
		}
		key, options, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		p := property{field.Names[0].Name, key, d.typeOf(field.Type, item), field.Doc.Text() + field.Comment.Text(), options != ""}
		if _, pointer := field.Type.(*ast.StarExpr); pointer && !p.optional {
			p.schema = `anyOf: [{` + p.schema + `}, {type: "null"}]`
		}
		all = append(all, p)
	}
	return all
}

var plainTypes = map[string]string{
	"string": "type: string", "bool": "type: boolean", "float64": "type: number, format: double",
	"int": "type: integer, format: int64", "int32": "type: integer, format: int32", "int64": "type: integer, format: int64", "uint64": "type: integer, minimum: 0",
	"time.Time": "type: string, format: date-time", "json.Number": "type: integer", "msg.Blocker": "type: string", "msg.Phase": "type: string",
}

func (d declarations) typeOf(expression ast.Expr, item string) string {
	var name string
	switch e := expression.(type) {
	case *ast.StarExpr:
		return d.typeOf(e.X, item)
	case *ast.ArrayType:
		return "type: array, items: {" + d.typeOf(e.Elt, item) + "}"
	case *ast.MapType:
		return "type: object, additionalProperties: {" + d.typeOf(e.Value, item) + "}"
	case *ast.IndexExpr:
		name = "PageOf" + e.Index.(*ast.Ident).Name
	case *ast.SelectorExpr:
		if name = e.X.(*ast.Ident).Name + "." + e.Sel.Name; plainTypes[name] == "" {
			d.t.Fatalf("plainTypes lacks %s", name)
		}
	case *ast.Ident:
		if name = e.Name; name == "T" {
			name = item
		}
	}
	return cmp.Or(plainTypes[name], `$ref: "#/components/schemas/`+name+`"`)
}
