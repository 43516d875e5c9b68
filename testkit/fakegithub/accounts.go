package fakegithub

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const (
	botSuffix = "[bot]"

	installationTokenLife = time.Hour
	jobTokenLife          = 24 * time.Hour
	jwtLife               = 10 * time.Minute
)

// roles are in rising order. A stranger can read, as on any public repository.
var roles = []string{"read", "triage", "write", "maintain", "admin"}

// Permissions maps a scope, spelt as in a workflow or as in the API, to "read" or "write".
type Permissions map[string]string

// appPermissions are those that the App has unless it is registered anew.
var appPermissions = Permissions{
	"actions": "write", "checks": "write", "contents": "write", "issues": "write", "members": "read",
	"merge_queues": "read", "metadata": "read", "pull_requests": "write", "statuses": "write",
}

// caller is whoever a request's credentials name.
type caller struct {
	login string
	// permissions are a bot's. It is held to them for reads too, as in a private repository.
	permissions Permissions
	expires     time.Time
	// isApp is set for the App's JWT, which opens only the /app routes.
	isApp bool
}

// need is what a route asks of its caller: a scope of a bot, a role of a person.
type need struct {
	scope string
	write bool
	role  string
}

func reads(scope string) need        { return need{scope: scope} }
func writes(scope, role string) need { return need{scope, true, role} }

var appKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

// AppKey returns the App's private key as PEM. It is made once per process.
func AppKey() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())})
}

// SetRole gives a person the role read, triage, write, maintain or admin.
func (g *GitHub) SetRole(login, role string) {
	defer g.lock()()
	if !slices.Contains(roles, role) {
		check(fmt.Errorf("no role %q", role))
	}
	g.roles[strings.ToLower(login)] = role
}

// SetTeam sets the members of one of the owner's teams.
func (g *GitHub) SetTeam(slug string, logins ...string) {
	defer g.lock()()
	g.teams[strings.ToLower(slug)] = each(logins, strings.ToLower)
}

// UserToken returns a token that acts as a person, and has no hourly limit.
func (g *GitHub) UserToken(login string) string {
	defer g.lock()()
	return g.mint("ghp_", &caller{login: login})
}

// InstallationToken returns a token of the App that lasts an hour, without the exchange of a JWT.
func (g *GitHub) InstallationToken() string {
	defer g.lock()()
	return g.installationToken(g.app.Permissions)
}

func (g *GitHub) installationToken(permissions Permissions) string {
	return g.mint("ghs_"+strconv.Itoa(AppID)+"_", &caller{login: AppBot, permissions: permissions, expires: g.now().Add(installationTokenLife)})
}

// JobToken returns a workflow job's GITHUB_TOKEN. It can never read teams or change workflows.
func (g *GitHub) JobToken(permissions Permissions) string {
	defer g.lock()()
	granted := Permissions{"metadata": "read"}
	for scope, level := range permissions {
		if scope != "members" && scope != "workflows" {
			granted[strings.ReplaceAll(scope, "-", "_")] = level
		}
	}
	return g.mint("ghs_", &caller{login: ActionsBot, permissions: granted, expires: g.now().Add(jobTokenLife)})
}

// ReadOnly returns what is left of these permissions in a run for a fork's or Dependabot's pull request.
func (p Permissions) ReadOnly() Permissions {
	left := Permissions{}
	for scope, level := range p {
		if level != "none" {
			left[scope] = "read"
		}
	}
	return left
}

func (p Permissions) allow(scope string, write bool) bool {
	return p[scope] == "write" || p[scope] == "read" && !write
}

// Revoke ends a token, as the end of its job does.
func (g *GitHub) Revoke(token string) {
	defer g.lock()()
	delete(g.tokens, token)
}

func (g *GitHub) mint(prefix string, who *caller) string {
	token := fmt.Sprintf("%s%s%010d", prefix, rand.Text(), g.nextID())
	g.tokens[token] = who
	return token
}

func isBot(login string) bool { return strings.HasSuffix(login, botSuffix) }

func (g *GitHub) role(login string) string {
	if role, ok := g.roles[strings.ToLower(login)]; ok {
		return role
	}
	return "read"
}

func (g *GitHub) hasRole(login, role string) bool {
	return slices.Index(roles, g.role(login)) >= slices.Index(roles, role)
}

// authenticate returns a caller with no login for a request with no credentials.
func (g *GitHub) authenticate(r *http.Request) (*caller, error) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return &caller{}, nil
	}
	_, token, _ := strings.Cut(header, " ")
	if _, password, ok := r.BasicAuth(); ok {
		token = password
	}
	if who, ok := g.tokens[token]; ok && (who.expires.IsZero() || g.now().Before(who.expires)) {
		return who, nil
	}
	if strings.Count(token, ".") == 2 {
		if err := verifyJWT(token); err != nil {
			return &caller{}, refuse(http.StatusUnauthorized, "A JSON web token could not be decoded: %v", err)
		}
		return &caller{login: AppBot, isApp: true}, nil
	}
	return &caller{}, refuse(http.StatusUnauthorized, "Bad credentials")
}

// verifyJWT uses the wall clock, which is the one that clients sign by.
func verifyJWT(token string) error {
	var claims jwt.RegisteredClaims
	key := func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil }
	_, err := jwt.ParseWithClaims(token, &claims, key, jwt.WithValidMethods([]string{"RS256"}))
	switch {
	case err != nil:
		return err
	case claims.Issuer != strconv.Itoa(AppID):
		return errors.New("its issuer is not this App")
	case claims.ExpiresAt == nil || time.Until(claims.ExpiresAt.Time) > jwtLife:
		return errors.New("it must expire within ten minutes")
	}
	return nil
}

func (g *GitHub) authorize(who *caller, n need) error {
	switch {
	case who.isApp != (n.scope == "app"):
		return refuse(http.StatusUnauthorized, "Bad credentials")
	case who.isApp:
	case who.permissions != nil:
		if !who.permissions.allow(n.scope, n.write) {
			return errNotAccessible
		}
	case !n.write && n.role == "":
	case who.login == "":
		return errAnonymous
	case n.role == "" || !g.hasRole(who.login, n.role):
		return refuse(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	return nil
}
