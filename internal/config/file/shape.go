package file

import (
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Shape is what the JSON Schema says of a value. Every shape takes null, which
// in the file leaves a key unset or sets its default aside.
type Shape struct {
	// schema is a function, since every process declares the keys and few print their schema.
	schema  func(definitions) *schema
	choices []string // for [Value.Choice]
	isPath  bool     // so a bare "~" is a value, and not null
}

type (
	schema      = jsonschema.Schema
	definitions = map[string]*schema // of the [Named] shapes
)

func shapeOf(build func(definitions) *schema) *Shape { return &Shape{schema: build} }

// Schema returns the JSON Schema, draft 7, of a file of this shape.
func (s *Shape) Schema(title string) []byte {
	named := definitions{}
	root := s.schema(named)
	root.Schema, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", title, named
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // it depends on no input
	}
	return append(text, '\n')
}

// Shape returns the shape of a map with the section's keys and no others.
func (s Section[T]) Shape() *Shape {
	return shapeOf(func(named definitions) *schema {
		object := &schema{Types: []string{"object", "null"}, Properties: map[string]*schema{}, AdditionalProperties: &schema{Not: &schema{}}}
		for _, key := range s.Keys {
			if key.Shape == nil {
				continue
			}
			property := key.Shape.schema(named)
			property.Description = key.About
			object.Properties[key.Name], object.PropertyOrder = property, append(object.PropertyOrder, key.Name)
			if key.Required != "" {
				object.Required = append(object.Required, key.Name)
			}
		}
		return object
	})
}

// Named returns a reference to s, which the schema then spells out once, under name.
func Named(name string, s *Shape) *Shape {
	return Either(shapeOf(func(named definitions) *schema { // draft 7 ignores a description beside a bare reference
		named[name] = s.schema(named)
		return &schema{Ref: "#/definitions/" + name}
	}))
}

// MapOf is a map whose keys are the user's own choice.
func MapOf(value *Shape) *Shape {
	return shapeOf(func(named definitions) *schema {
		return &schema{Types: []string{"object", "null"}, AdditionalProperties: value.schema(named)}
	})
}

// ListOf is a list.
func ListOf(item *Shape) *Shape {
	return shapeOf(func(named definitions) *schema {
		return &schema{Types: []string{"array", "null"}, Items: item.schema(named)}
	})
}

// OneOrMore is a list, or a single item.
func OneOrMore(item *Shape) *Shape { return Either(ListOf(item), item) }

// Either is any one of shapes.
func Either(shapes ...*Shape) *Shape {
	return shapeOf(func(named definitions) *schema {
		either := &schema{}
		for _, s := range shapes {
			either.AnyOf = append(either.AnyOf, s.schema(named))
		}
		return either
	})
}

// Anything is any value at all.
func Anything() *Shape { return shapeOf(func(definitions) *schema { return &schema{} }) }

// Text is a scalar. It is read as typed, even where YAML sees a number or a flag.
func Text(examples ...string) *Shape {
	return shapeOf(func(definitions) *schema {
		return &schema{Types: []string{"string", "number", "boolean", "null"}, Examples: anys(examples)}
	})
}

// Path is the text that [Value.Path] reads.
func Path() *Shape { return &Shape{schema: Text().schema, isPath: true} }

// Choice is one of some words, which [Value.Choice] reads.
func Choice[W ~string](choices ...W) *Shape {
	s := Enum(anys(choices)...)
	for _, choice := range choices {
		s.choices = append(s.choices, string(choice))
	}
	return s
}

// Enum is one of some values, for a key that parses them itself.
func Enum(values ...any) *Shape {
	return shapeOf(func(definitions) *schema { return &schema{Enum: append(slices.Clip(values), nil)} })
}

// Flag is true or false.
func Flag() *Shape { return Enum(true, false, "yes", "no", "on", "off") }

// Count is a whole number above zero.
func Count() *Shape {
	return shapeOf(func(definitions) *schema {
		return &schema{Types: []string{"integer", "string", "null"}, Minimum: new(1.0), Pattern: `^[\d_]+$`}
	})
}

// Integer is any whole number, which may be quoted.
func Integer() *Shape {
	return shapeOf(func(definitions) *schema {
		return &schema{Types: []string{"integer", "string", "null"}, Pattern: `^-?\d+$`}
	})
}

// Between is a whole number from low to high.
func Between(low, high float64) *Shape {
	return shapeOf(func(definitions) *schema {
		return &schema{Types: []string{"integer", "null"}, Minimum: &low, Maximum: &high}
	})
}

// Dollars is an amount above zero.
func Dollars() *Shape {
	return shapeOf(func(definitions) *schema {
		return &schema{Types: []string{"number", "string", "null"}, ExclusiveMinimum: new(0.0), Pattern: `^\$?[\d.]+$`}
	})
}

// Duration is a length of time. It takes no number but zero, since any other needs a unit.
func Duration() *Shape {
	return shapeOf(func(definitions) *schema {
		return &schema{Types: []string{"string", "integer", "null"}, Minimum: new(0.0), Maximum: new(0.0), Examples: []any{"90s", "1h30m", "2d"}}
	})
}

// Variable is the name of an environment variable.
func Variable() *Shape {
	return shapeOf(func(definitions) *schema {
		return &schema{Types: []string{"string", "null"}, Pattern: variableName.String()}
	})
}

func anys[T any](list []T) (all []any) {
	for _, item := range list {
		all = append(all, item)
	}
	return all
}
