package tarball

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"golang.org/x/net/http/httpproxy"

	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// hostAuthorities is where Debian keeps the certificates that the admin trusts.
const hostAuthorities = "/etc/ssl/certs/ca-certificates.crt"

// uscan asks upstream for its newest release, and fetches it into download, if that is set.
func (p *prober) uscan(ctx context.Context, download sandbox.Layer) (scan, error) {
	spec := sandbox.Spec{Root: p.tools.Layers, Mounts: []sandbox.Mount{{Layer: p.packaging, At: "/shipped"}}}
	step, script, allowed := "asking upstream about "+p.shipped.Name, chroot.Script("uscan.sh", "check"), checking
	if download != "" {
		step, script, allowed = "fetching upstream's release of "+p.shipped.Name, chroot.Script("uscan.sh", "download"), fetching
		spec.Mounts = append(spec.Mounts, output(download))
	}
	answer, failed, err := p.online(ctx, step, spec, script, allowed)
	if err != nil {
		return scan{}, err
	}
	found, err := parseScan(answer, download != "")
	if err != nil {
		return scan{}, failed(err)
	}
	return found, nil
}

// online runs a script with the proxy. Its second result makes an error of a fault that shows only in the answer.
func (p *prober) online(ctx context.Context, step string, spec sandbox.Spec, script sandbox.Command, allowed allowance) (string, func(error) error, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, allowed.time, fmt.Errorf("%s took more than the limit of %s; try again later", step, allowed.time))
	defer cancel()
	gateway := newProxy(ctx, guard{allowPrivate: p.options.AllowPrivate}, httpproxy.FromEnvironment().ProxyFunc(), maxRequests, allowed.bytes)
	spec.Server = gateway
	for _, scheme := range []string{"http", "https", "ftp"} {
		script.Env = append(script.Env, scheme+"_proxy="+sandbox.ServerURL)
	}
	trustAsTheHostDoes(&spec, &script)

	// The script knows only that the proxy said no.
	explain := func(err error) error {
		if cause := gateway.Err(); cause != nil && err != nil && !errors.Is(err, cause) {
			return fmt.Errorf("%w: %w", cause, err)
		}
		return err
	}
	answer, log, err := p.run(ctx, step, spec, script)
	return answer, func(err error) error { return &chroot.StepError{Step: step, Err: explain(err), Log: log} }, explain(err)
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
