//go:build lab

// Package web tests the web page in Chromium, and its ways out against real servers.
package web

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in `DIR`")

type browser struct {
	t   *testing.T
	ctx context.Context
}

// newBrowser can reach only loopback: no name resolves, and any other address meets a dead proxy.
func newBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.ProxyServer("http://127.0.0.1:1"), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-component-update", true),
		// A headless browser would otherwise claim to have no mouse.
		chromedp.Flag("blink-settings", "primaryPointerType=4,availablePointerTypes=4"))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	harness.Must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1040, 800)))
	b := &browser{t, ctx}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the page shows:\n%s", b.text("body"))
		}
	})
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, chattest.Patience)
	defer cancel()
	harness.Must(b.t, chromedp.Do(ctx, steps...))
}

// eval returns "" while a page is loading.
func (b *browser) eval(expression string) string {
	ctx, cancel := context.WithTimeout(b.ctx, chattest.Patience)
	defer cancel()
	value, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
	return value
}

func (b *browser) text(selector string) string {
	return b.eval(fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

func (b *browser) await(expression string) {
	b.t.Helper()
	chattest.Eventually(b.t, expression, func() bool { return b.eval(expression) == "true" })
}

func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("[...document.querySelectorAll(%q)].some(n => n.checkVisibility() && n.innerText.includes(%q))", selector, text))
}

// press uses the keyboard on the last visible button or link with the label.
func (b *browser) press(label string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`(n => (n?.focus(), n === document.activeElement))(
		[...document.querySelectorAll('button, a')].findLast(n => n.checkVisibility() && n.innerText.startsWith(%q)))`, label))
	b.do(chromedp.KeyEvent("\r"))
}

func (b *browser) fill(id, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`(n => (n.focus(), n === document.activeElement))(document.getElementById(%q))`, id))
	b.do(chromedp.KeyEvent(text))
}

func (b *browser) say(text string) {
	b.t.Helper()
	b.fill("text", text+"\r")
	b.await(`document.getElementById('text').value === ''`)
}

// look checks that the page fits a phone, and saves pictures if asked to.
func (b *browser) look(name string) {
	b.t.Helper()
	for _, size := range [][2]int64{{360, 740}, {1040, 800}} {
		b.do(chromedp.EmulateViewport(size[0], size[1]))
		b.await(`[...document.querySelectorAll('html, #scroller, #view')].every(n => n.scrollWidth <= n.clientWidth)`)
		for _, scheme := range []string{"dark", "light"} {
			if *screenshots == "" {
				break
			}
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			harness.Must(b.t, err)
			b.do(chromedp.Sleep(200 * time.Millisecond))
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			harness.Must(b.t, err)
			harness.Must(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, size[0], scheme)), picture, 0o644))
		}
	}
}
