package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"golang.org/x/net/http/httpproxy"

	"lilygate/internal/chroot"
	"lilygate/internal/sandbox"
)

// hostAuthorities is where Debian keeps the certificates that the admin trusts.
const hostAuthorities = "/etc/ssl/certs/ca-certificates.crt"

// uscan asks upstream for its newest release, and fetches it into download, if
// that is set. This is the only step that has the proxy.
func (p *prober) uscan(ctx context.Context, download sandbox.Layer) (scan, error) {
	spec := sandbox.Spec{Root: p.tools.Layers, Mounts: []sandbox.Mount{{Layer: p.packaging, At: "/shipped"}}}
	step, script := "asking upstream about "+p.shipped.Name, chroot.Script("uscan.sh", "check")
	duration, size := maxCheckTime, int64(maxCheckBytes)
	if download != "" {
		step, script = "fetching upstream's release of "+p.shipped.Name, chroot.Script("uscan.sh", "download")
		duration, size = maxTime, maxBytes
		spec.Mounts = append(spec.Mounts, output(download))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, duration, fmt.Errorf("%s took more than the limit of %s; try again later", step, duration))
	defer cancel()
	gateway := newProxy(ctx, guard{allowPrivate: p.options.AllowPrivate}, httpproxy.FromEnvironment().ProxyFunc(), maxRequests, size)
	spec.Server = gateway
	for _, scheme := range []string{"http", "https", "ftp"} {
		script.Env = append(script.Env, scheme+"_proxy="+sandbox.ServerURL)
	}
	trustAsTheHostDoes(&spec, &script)

	answer, log, err := p.run(ctx, step, spec, script)
	if err != nil {
		return scan{}, err
	}
	found, err := parseScan(answer, download != "")
	if err != nil {
		// uscan knows only that the proxy said no.
		if cause := gateway.Err(); cause != nil {
			err = fmt.Errorf("%w: %w", cause, err)
		}
		return scan{}, &chroot.StepError{Step: step, Err: err, Log: log}
	}
	return found, nil
}

// trustAsTheHostDoes hands over the host's certificates, which an in-house
// upstream or a proxy that opens TLS needs. Without any, the chroot's own serve.
func trustAsTheHostDoes(spec *sandbox.Spec, script *sandbox.Command) {
	const name = "authorities.crt"
	bundle := cmp.Or(os.Getenv("SSL_CERT_FILE"), hostAuthorities)
	if _, err := os.Stat(bundle); errors.Is(err, os.ErrNotExist) {
		return
	}
	spec.Files = map[string]sandbox.File{name: {Path: bundle}}
	for _, variable := range []string{"PERL_LWP_SSL_CA_FILE", "GIT_SSL_CAINFO"} {
		script.Env = append(script.Env, variable+"="+path.Join(sandbox.FilesDir, name))
	}
}
