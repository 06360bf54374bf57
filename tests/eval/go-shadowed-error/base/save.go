// Package sample stores records.
package sample

type Record struct{ Name string }

type Store interface {
	Put(Record) (id int, err error)
}

func Save(store Store, record Record, saved func(id int)) error {
	id, err := store.Put(record)
	if err == nil {
		saved(id)
	}
	return err
}
