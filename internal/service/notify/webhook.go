package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/config"
)

type hook struct {
	*config.Webhook
}

type payload struct {
	ID      digest.Digest  `json:"id"`
	Notices []linkedNotice `json:"notices"`
}

type linkedNotice struct {
	review.Notice
	URL string `json:"url,omitempty"`
}

// unmoved follows no redirect, which could lead a finding anywhere.
var unmoved = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (h hook) send(ctx context.Context, m message) error {
	secret, err := config.ReadSecret(h.SecretFile)
	if err != nil {
		return err
	}
	content := payload{ID: m.id()}
	for _, n := range m.notices {
		content.Notices = append(content.Notices, linkedNotice{n, m.link(n)})
	}
	body, err := json.Marshal(content)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	timestamp, signature := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(signature, "%s.%s", timestamp, body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Lilygate-Timestamp", timestamp)
	request.Header.Set("Lilygate-Signature", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	response, err := unmoved.Do(request)
	// The log gets the host alone, since the rest of such a URL is often a secret.
	if failure, failed := errors.AsType[*url.Error](err); failed {
		return fmt.Errorf("%s: %w", request.URL.Host, failure.Err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered with status %d", request.URL.Host, response.StatusCode)
	}
	return nil
}
