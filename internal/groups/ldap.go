package groups

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// ldapDir is a directory of settings, one to a file, as Kubernetes mounts a Secret.
// Each lookup reads it anew, so a rotated password needs no restart.
type ldapDir string

type ldapSettings struct {
	address, baseDN, filter string
	bindUser, bindPassword  string
	attributes              []string
	ssl, insecure           bool
}

func (dir ldapDir) settings() (ldapSettings, error) {
	var faults []string
	read := func(name string, required bool) string {
		content, err := os.ReadFile(filepath.Join(string(dir), name))
		value := strings.TrimSpace(string(content))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, err.Error())
		} else if value == "" && required {
			faults = append(faults, name+" is missing or empty")
		}
		return value
	}
	flag := func(name string) bool {
		value := read(name, false)
		set, err := strconv.ParseBool(value)
		if value != "" && err != nil {
			faults = append(faults, name+" must be true or false")
		}
		return set
	}

	host, port := read("Host", true), read("Port", true)
	s := ldapSettings{
		address: net.JoinHostPort(host, port), baseDN: read("BaseDN", true), filter: read("Filter", true),
		bindUser: read("BindUser", true), bindPassword: read("BindPassword", true),
		ssl: flag("SSL"), insecure: flag("Insecure"),
	}
	for attribute := range strings.SplitSeq(read("ReturnAttr", true), ",") {
		s.attributes = append(s.attributes, strings.TrimSpace(attribute))
	}
	if number, err := strconv.ParseUint(port, 10, 16); port != "" && (err != nil || number == 0) {
		faults = append(faults, "Port must be from 1 to 65535")
	}
	if _, err := ldap.CompileFilter(s.filterFor("user")); s.filter != "" && (err != nil || !strings.Contains(s.filter, "%s")) {
		faults = append(faults, "Filter must be an LDAP filter with %s for the user, such as (uid=%s)")
	}
	if len(faults) > 0 {
		return s, fmt.Errorf("LDAP settings in %s: %s", dir, strings.Join(faults, "; "))
	}
	return s, nil
}

func (s ldapSettings) filterFor(user string) string {
	return strings.ReplaceAll(s.filter, "%s", ldap.EscapeFilter(user))
}

func (s ldapSettings) dial(ctx context.Context) (net.Conn, error) {
	if s.ssl {
		return (&tls.Dialer{Config: &tls.Config{InsecureSkipVerify: s.insecure}}).DialContext(ctx, "tcp", s.address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", s.address)
}

// lookup returns the user's name, then the name of each group in memberOf.
func (dir ldapDir) lookup(ctx context.Context, user string) ([]string, error) {
	s, err := dir.settings()
	if err != nil {
		return nil, err
	}
	socket, err := s.dial(ctx)
	if err != nil {
		return nil, err
	}
	conn := ldap.NewConn(socket, s.ssl)
	conn.Start()
	defer conn.Close()
	// The client's calls take no context, but end when the socket closes.
	defer context.AfterFunc(ctx, func() { socket.Close() })()

	if err := conn.Bind(s.bindUser, s.bindPassword); err != nil {
		return nil, fmt.Errorf("bind: %w", err)
	}
	result, err := conn.Search(&ldap.SearchRequest{
		BaseDN: s.baseDN, Scope: ldap.ScopeWholeSubtree, Filter: s.filterFor(user), Attributes: s.attributes,
	})
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	groups := []string{user}
	for _, entry := range result.Entries {
		for _, dn := range entry.GetEqualFoldAttributeValues("memberOf") {
			if name := leadingCN(dn); name != "" && !slices.Contains(groups, name) {
				groups = append(groups, name)
			}
		}
	}
	return groups, nil
}

// leadingCN is empty unless the name starts with a CN, in any letter case.
func leadingCN(text string) string {
	dn, err := ldap.ParseDN(text)
	if err != nil || len(dn.RDNs) == 0 {
		return ""
	}
	for _, attribute := range dn.RDNs[0].Attributes {
		if strings.EqualFold(attribute.Type, "cn") {
			return attribute.Value
		}
	}
	return ""
}
