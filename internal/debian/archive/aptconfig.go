package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"lilygate/internal/debian/dists"

	"golang.org/x/net/http/httpproxy"
)

// aptConfig is the host's apt configuration. apt ignores the letter case of
// keys, so they are kept in lower case.
type aptConfig map[string]string

// The words that apt takes for true and false.
var (
	aptYes = []string{"yes", "true", "on", "1", "enable", "with"}
	aptNo  = []string{"no", "false", "off", "0", "disable", "without"}
)

func readAptConfig(ctx context.Context) (aptConfig, error) {
	ctx, cancel := context.WithTimeout(ctx, aptConfigTimeout)
	defer cancel()
	out, err := exec.CommandContext(ctx, "apt-config", "dump", "--format", "%f=%v%n").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("apt-config: %w: %.300q; fix the host's apt configuration", err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return nil, fmt.Errorf("ask the host's apt for its configuration: %w", err)
	}
	config := aptConfig{}
	for line := range strings.Lines(string(out)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		config[strings.ToLower(key)] = value
	}
	return config, nil
}

// etc returns the path in Dir::Etc::name, where each level is relative to the one above.
// It is empty if that is unset, or is turned off with /dev/null.
func (c aptConfig) etc(name string) string {
	path := c["dir::etc::"+name]
	if path == "" || path == os.DevNull {
		return ""
	}
	for _, parent := range []string{"dir::etc", "dir"} {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c[parent], path)
		}
	}
	return path
}

// proxy returns the proxy for a request, with its login from auth.conf unless it has one.
func (c aptConfig) proxy(request *http.Request) (*url.URL, error) {
	proxy, err := c.chooseProxy(request)
	if proxy == nil || proxy.User != nil {
		return proxy, err
	}
	if entry, found := c.readAuthConf().find(proxy); found {
		proxy.User = entry.userinfo()
	}
	return proxy, nil
}

// chooseProxy chooses as apt does: the setting for the host, then the general
// one, then the environment. https falls back on the settings for http.
func (c aptConfig) chooseProxy(request *http.Request) (*url.URL, error) {
	own := "acquire::" + request.URL.Scheme + "::proxy"
	const fallback = "acquire::http::proxy"
	host := "::" + strings.ToLower(request.URL.Hostname())
	proxies := httpproxy.FromEnvironment()
	forHost := cmp.Or(c[own+host], c[fallback+host])
	switch setting := cmp.Or(forHost, c[own], c[fallback]); {
	case strings.EqualFold(setting, "DIRECT"), strings.EqualFold(setting, "false"):
		return nil, nil
	case forHost != "":
		// Not through httpproxy, which would exempt a loopback address that was named.
		proxy, err := url.Parse(forHost)
		if err != nil {
			return nil, fmt.Errorf("apt's proxy for %s %w", request.URL.Hostname(), dists.ErrMalformedURL)
		}
		return proxy, nil
	case setting != "":
		proxies.HTTPProxy, proxies.HTTPSProxy = setting, setting
	}
	return proxies.ProxyFunc()(request.URL)
}
