package api

import (
	"bytes"
	"encoding"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/jsonv"
)

// bind fills a request from a JSON body and from parameters, which win.
func bind[Req any](params url.Values, body []byte) (Req, error) {
	var req Req
	fields, names := fieldsOf(reflect.ValueOf(&req).Elem())
	if body = jsonv.TrimBOM(body); len(bytes.TrimSpace(body)) > 0 {
		if _, err := jsonv.Decode(body); err != nil {
			return req, Errorf(http.StatusBadRequest, "the body %v", err)
		}
		if err := json.Unmarshal(body, &req, json.RejectUnknownMembers(true)); err != nil {
			return req, bodyProblem(err, fields, names)
		}
	}
	for name, values := range params {
		field, ok := fields[name]
		if !ok {
			return req, Errorf(http.StatusBadRequest, "unknown query parameter; this route takes: %s", names)
		}
		if values[0] == "" && field.Kind() != reflect.Slice && field.Kind() != reflect.String {
			continue // as a form sends a field that was left blank
		}
		if err := set(field, values); err != nil {
			return req, Errorf(http.StatusBadRequest, "the parameter %s is not a valid %s", name, kindOf(field))
		}
	}
	return req, nil
}

func bodyProblem(err error, fields map[string]reflect.Value, names string) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		for name := range semantic.JSONPointer.Tokens() {
			if field, ok := fields[name]; ok {
				return Errorf(http.StatusBadRequest, "the field %s is not a valid %s", name, kindOf(field))
			}
		}
	}
	return Errorf(http.StatusBadRequest, "the body must be an object with only these fields: %s", names)
}

func kindOf(field reflect.Value) string {
	if field.Kind() == reflect.Slice {
		return "list"
	}
	return strings.ToLower(field.Type().Name())
}

// fieldsOf finds the fields of a struct by their JSON names, and lists those.
func fieldsOf(v reflect.Value) (map[string]reflect.Value, string) {
	fields := map[string]reflect.Value{}
	var names []string
	for _, f := range reflect.VisibleFields(v.Type()) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = v.FieldByIndex(f.Index)
			names = append(names, name)
		}
	}
	return fields, strings.Join(names, ", ")
}

func set(field reflect.Value, values []string) error {
	if u, ok := reflect.TypeAssert[encoding.TextUnmarshaler](field.Addr()); ok {
		return u.UnmarshalText([]byte(values[0]))
	}
	switch field.Kind() {
	case reflect.String:
		field.SetString(values[0])
	case reflect.Slice:
		field.Set(reflect.MakeSlice(field.Type(), len(values), len(values)))
		for i := range values {
			if err := set(field.Index(i), values[i:i+1]); err != nil {
				return err
			}
		}
	default:
		return json.Unmarshal([]byte(values[0]), field.Addr().Interface())
	}
	return nil
}
