package words

import (
	"reflect"
	"sync"
)

// EditStrings calls edit on each string in what ptr points to, through exported fields and
// slices at any depth. It skips fields that are tagged `text:"-"`. Since it uses
// reflection, a field that is added later is covered without a change to the caller.
func EditStrings(ptr any, edit func(text reflect.Value)) {
	editStrings(reflect.ValueOf(ptr).Elem(), edit)
}

func editStrings(v reflect.Value, edit func(reflect.Value)) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.String:
		edit(v)
	case kind == reflect.Struct:
		for _, i := range textFields(v.Type()) {
			editStrings(v.Field(i), edit)
		}
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		for i := range v.Len() {
			editStrings(v.Index(i), edit)
		}
	}
}

var fieldsByType sync.Map // reflect.Type → []int, since reading tags is slow

// textFields returns the indexes of the fields of a struct that are not tagged to be left out.
func textFields(t reflect.Type) (indexes []int) {
	if known, ok := fieldsByType.Load(t); ok {
		return known.([]int)
	}
	for i := range t.NumField() {
		if t.Field(i).Tag.Get("text") != "-" {
			indexes = append(indexes, i)
		}
	}
	fieldsByType.Store(t, indexes)
	return indexes
}
