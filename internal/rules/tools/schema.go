package tools

import "encoding/json"

// schemaOf returns the JSON Schema of a tool's arguments.
func schemaOf(params []param) json.RawMessage {
	type property struct {
		Type        string   `json:"type"`
		Description string   `json:"description"`
		Enum        []string `json:"enum,omitempty"`
	}
	type object struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required,omitempty"`
	}
	schema := object{Type: "object", Properties: map[string]property{}}
	for _, p := range params {
		schema.Properties[p.name] = property{p.kind, p.description, p.choices}
		if p.required {
			schema.Required = append(schema.Required, p.name)
		}
	}
	text, _ := json.Marshal(schema) // strings always marshal
	return text
}
