package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/text/yamltext"
	"github.com/sluice/sluice/plugin"
)

// Identity are the options that say whose credentials sign the requests.
type Identity struct {
	AccessKeyID          string        `opt:"access_key_id" help:"The access key."`
	SecretAccessKey      plugin.Secret `opt:"secret_access_key" help:"Its secret."`
	SessionToken         plugin.Secret `opt:"session_token" help:"The token of a temporary key."`
	CredentialsFile      plugin.File   `opt:"aws_credentials_file" help:"A YAML file with access_key_id and secret_access_key."`
	RoleARN              string        `opt:"role_arn" help:"A role to assume."`
	RoleSessionName      string        `opt:"role_session_name" default:"logstash" help:"The name of the role's session."`
	WebIdentityTokenFile string        `opt:"web_identity_token_file" help:"A file with the token that role_arn is assumed with."`
}

// source gets credentials. It is called again shortly before they expire.
type source = aws.CredentialsProviderFunc

func fixed(id, secret, token string) source {
	return func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: id, SecretAccessKey: secret, SessionToken: token}, nil
	}
}

// provider returns the credentials that the options lead to. It asks no server until they are used.
func (o Identity) provider(env *plugin.Env, profile string, roles *sts) *aws.CredentialsCache {
	var get source
	switch {
	case (o.AccessKeyID == "") != (o.SecretAccessKey == ""):
		env.Errorf(plugin.CodeMissingOption, env.At("access_key_id"), "access_key_id and secret_access_key need each other")
	case o.AccessKeyID != "":
		get = fixed(o.AccessKeyID, string(o.SecretAccessKey), string(o.SessionToken))
	case o.CredentialsFile != "":
		var err error
		if get, err = fromYAML(string(o.CredentialsFile)); err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("aws_credentials_file"), "aws_credentials_file: %v", err)
		}
	default:
		get = func(ctx context.Context) (aws.Credentials, error) { return ambient(ctx, profile, roles) }
	}
	switch {
	case o.WebIdentityTokenFile != "" && o.RoleARN == "":
		env.Errorf(plugin.CodeMissingOption, env.At("web_identity_token_file"), "web_identity_token_file needs role_arn")
	case o.RoleARN != "":
		get = roles.assume(role{arn: o.RoleARN, session: o.RoleSessionName, tokenFile: o.WebIdentityTokenFile}, get)
	}
	return aws.NewCredentialsCache(source(func(ctx context.Context) (aws.Credentials, error) {
		ctx, cancel := context.WithTimeout(ctx, 15*time.Second) // the cache lets it outlive its caller
		defer cancel()
		return get(ctx)
	}), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 4 * time.Minute })
}

func fromYAML(path string) (source, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	var keys map[string]string
	err = yamltext.Unmarshal(text, &keys)
	if wrong, ok := errors.AsType[*yamltext.Error](err); ok {
		return nil, fmt.Errorf("the file has to be YAML with access_key_id and secret_access_key: %w", wrong)
	}
	get := func(name string) string { return cmp.Or(keys[":"+name], keys[name]) }
	if err != nil || get("access_key_id") == "" || get("secret_access_key") == "" {
		return nil, errors.New("the file has to be YAML with access_key_id and secret_access_key") // the parser's error may quote a secret
	}
	return fixed(get("access_key_id"), get("secret_access_key"), get("session_token")), nil
}

// ambient looks where Amazon's own tools do, in their order.
func ambient(ctx context.Context, profile string, roles *sts) (aws.Credentials, error) {
	if profile == "" {
		if id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"); id != "" && secret != "" {
			return fixed(id, secret, os.Getenv("AWS_SESSION_TOKEN"))(ctx)
		}
		if r := (role{arn: os.Getenv("AWS_ROLE_ARN"), session: os.Getenv("AWS_ROLE_SESSION_NAME"), tokenFile: os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")}); r.arn != "" && r.tokenFile != "" {
			return roles.assume(r, nil)(ctx)
		}
	}
	all, err := readProfiles()
	if err != nil {
		return aws.Credentials{}, err
	}
	profile = cmp.Or(profile, os.Getenv("AWS_PROFILE"))
	if profile != "" && all[profile] == nil {
		return aws.Credentials{}, fmt.Errorf("the shared files have no profile %q", profile)
	}
	get, err := all.source(cmp.Or(profile, "default"), roles, 0)
	if err != nil {
		return aws.Credentials{}, err
	}
	return get(ctx)
}

// profiles are the settings of the shared files, by profile.
type profiles map[string]map[string]string

func readProfiles() (profiles, error) {
	all := profiles{}
	home, _ := os.UserHomeDir() // without one, only the variables name files
	for _, file := range [][2]string{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		path := os.Getenv(file[0])
		if path == "" && home != "" {
			path = filepath.Join(home, ".aws", file[1])
		}
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		all.parse(string(text))
	}
	return all, nil
}

func (all profiles) parse(text string) {
	var current map[string]string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			header, _, _ = strings.Cut(header, "]")
			name := strings.TrimSpace(strings.TrimPrefix(header, "profile "))
			if all[name] == nil {
				all[name] = map[string]string{}
			}
			current = all[name]
		} else if key, value, ok := strings.Cut(line, "="); ok && current != nil {
			current[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
		}
	}
}

func (all profiles) source(name string, roles *sts, depth int) (source, error) {
	p := all[name]
	var own source = fromMachine
	if p["aws_access_key_id"] != "" {
		own = fixed(p["aws_access_key_id"], p["aws_secret_access_key"], p["aws_session_token"])
	} else if cmp.Or(p["credential_process"], p["sso_session"], p["sso_start_url"]) != "" {
		return nil, fmt.Errorf("the profile %q uses credential_process or single sign-on, which are not supported", name)
	}
	if p["role_arn"] == "" {
		return own, nil
	}
	if p["credential_source"] == "Environment" {
		own = fixed(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN"))
	}
	if parent := p["source_profile"]; parent != "" && parent != name {
		if all[parent] == nil || depth > len(all) {
			return nil, fmt.Errorf("the source_profile of %q is missing, or leads back to it", name)
		}
		var err error
		if own, err = all.source(parent, roles, depth+1); err != nil {
			return nil, err
		}
	}
	return roles.assume(role{p["role_arn"], p["role_session_name"], p["web_identity_token_file"], p["external_id"]}, own), nil
}
