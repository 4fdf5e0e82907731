package web

import (
	"errors"
	"io/fs"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/web/access"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
)

func TestTranscriptIsBoundedPrivateAndCatchesUp(t *testing.T) {
	ctx, db := t.Context(), storetest.Open(t)
	log, devices := transcript{db: db, retention: time.Hour}, access.Devices{DB: db}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	since := func(revision int64) []entry {
		entries, err := log.since(ctx, "mine", revision)
		must(err)
		return entries
	}
	_, err := devices.Add(ctx, access.Device{ID: "mine"})
	must(err)
	for range keptMessages + 5 {
		_, err := log.add(ctx, "mine", "", shown{}, []chat.File{{Name: "f"}})
		must(err)
	}
	all := since(0)
	if len(all) != keptMessages || all[0].ID != 6 {
		t.Fatalf("kept %d from %d on", len(all), all[0].ID)
	}
	oldest := strconv.FormatInt(all[0].ID, 10)
	if _, err := log.file(ctx, "theirs", oldest, 0); !errors.Is(err, errGone) {
		t.Errorf("another device read the file: %v", err)
	}
	must(log.replace(ctx, "mine", oldest, shown{Mine: true}, nil))
	if missed := since(all[len(all)-1].Revision); len(missed) != 1 || missed[0].ID != all[0].ID {
		t.Errorf("an edit was caught up as %+v", missed)
	}
	must(devices.Remove(ctx, "mine"))
	if id, err := log.add(ctx, "mine", "", shown{}, nil); id != 0 || err != nil || len(since(0)) > 0 {
		t.Errorf("a revoked device still has messages: %d, %v", id, err)
	}
}

func TestPageMakesNoMarkupAndNamesNoOtherSite(t *testing.T) {
	banned := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|eval\(|(src|href)="(https?:)?//|@import|https://`)
	names, err := fs.Glob(page, "page/*/*")
	if err != nil || len(names) == 0 {
		t.Fatal("the page is not embedded", err)
	}
	for _, name := range names {
		if content, _ := fs.ReadFile(page, name); banned.Match(content) {
			t.Errorf("%s holds %s", name, banned.Find(content))
		}
	}
}
