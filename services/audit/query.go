package audit

import (
	"context"
	"net/http"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
)

func (s *service) query(ctx context.Context, _ api.Caller, req api.QueryRequest, w *api.Writer) error {
	if strings.Trim(req.SQL, "; \t\r\n") == "" {
		return api.Errorf(http.StatusBadRequest, "the query is empty")
	}
	format := "TabSeparated"
	w.ContentType = "text/tab-separated-values"
	if req.JSON {
		format, w.ContentType = "JSONEachRow", "application/jsonl"
	}
	err := s.lake.SQL(ctx, req.SQL, format, w)
	if words, refused := lake.Refusal(err); refused {
		return api.Errorf(http.StatusBadRequest, "%s", words)
	}
	return unavailable(err)
}
