package redact

import (
	"context"
	"fmt"
	"log/slog"
)

// Handler returns a handler that redacts each record's message and attributes
// and passes it to next. Attributes bound with Logger.With are redacted when
// they are bound.
func (r *Redactor) Handler(next slog.Handler) slog.Handler {
	return handler{redactor: r, next: next}
}

type handler struct {
	redactor *Redactor
	next     slog.Handler
}

func (h handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	clean := slog.NewRecord(record.Time, record.Level, h.redactor.Text(record.Message), record.PC)
	record.Attrs(func(attr slog.Attr) bool {
		clean.AddAttrs(h.attr(attr))
		return true
	})
	return h.next.Handle(ctx, clean)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{redactor: h.redactor, next: h.next.WithAttrs(h.attrs(attrs))}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{redactor: h.redactor, next: h.next.WithGroup(name)}
}

func (h handler) attrs(attrs []slog.Attr) []slog.Attr {
	clean := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		clean[i] = h.attr(attr)
	}
	return clean
}

func (h handler) attr(attr slog.Attr) slog.Attr {
	attr.Value = attr.Value.Resolve()
	var text string
	switch attr.Value.Kind() {
	case slog.KindGroup:
		return slog.Attr{Key: attr.Key, Value: slog.GroupValue(h.attrs(attr.Value.Group())...)}
	case slog.KindString:
		text = attr.Value.String()
	case slog.KindAny:
		if raw, ok := attr.Value.Any().([]byte); ok {
			text = string(raw)
		} else {
			text = fmt.Sprintf("%+v", attr.Value.Any())
		}
	default:
		return attr
	}
	if kind := readLabel(attr.Key).kind; kind != "" && !isPlaceholder(text) {
		return slog.String(attr.Key, replace(text, []span{{end: len(text), kind: kind}}))
	}
	if clean := h.redactor.Text(text); clean != text {
		return slog.String(attr.Key, clean)
	}
	return attr
}
