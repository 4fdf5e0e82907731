// Package storetest gives tests a database of their own.
package storetest

import (
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/store"
)

// Open returns an empty database that is closed when the test ends.
func Open(t testing.TB) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}
