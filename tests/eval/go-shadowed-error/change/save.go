// Package sample stores records.
package sample

import "errors"

type Record struct{ Name string }

type Store interface {
	Put(Record) (id int, err error)
}

func validate(record Record) error {
	if record.Name == "" {
		return errors.New("a record needs a name")
	}
	return nil
}

func Save(store Store, record Record, saved func(id int)) error {
	err := validate(record)
	if err == nil {
		id, err := store.Put(record)
		if err == nil {
			saved(id)
		}
	}
	return err
}
