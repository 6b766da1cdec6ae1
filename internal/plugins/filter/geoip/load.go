package geoip

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// geoipupdateDirs returns the folders that the packages of MaxMind's geoipupdate write to.
func geoipupdateDirs() []string {
	switch runtime.GOOS {
	case "windows":
		return []string{filepath.Join(os.Getenv("SystemDrive")+`\`, "ProgramData", "MaxMind", "GeoIPUpdate", "GeoIP")}
	case "darwin":
		return []string{"/opt/homebrew/var/GeoIP", "/usr/local/var/GeoIP", "/usr/local/share/GeoIP"}
	}
	return []string{"/var/lib/GeoIP", "/usr/share/GeoIP", "/usr/local/share/GeoIP"}
}

// loadDatabase opens the filter's database. It returns nil after reporting why there is none.
func loadDatabase(o Options, env *plugin.Env, dirs []string) *database {
	wanted := parseFields(o.Fields, env)
	path := string(o.Database)
	if path == "" {
		path = findDefault(o.DefaultType, env, dirs)
		if path == "" {
			return nil
		}
	}
	reader, err := openFile(path)
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("database"), "cannot open %s as a MaxMind database: %v", path, err).
			Hintf("it must be a readable .mmdb file, unpacked and complete; the old .dat format does not work")
		return nil
	}
	k, ok := kindOf(reader.Metadata.DatabaseType)
	if !ok {
		env.Errorf(plugin.CodeUnsupported, env.At("database"), "%s is of the type %q, which geoip cannot read", path, reader.Metadata.DatabaseType).
			Hintf("use a City, Country, ASN, ISP, Domain, Enterprise or Anonymous IP database")
		_ = reader.close() // it was only read
		return nil
	}
	if len(o.Fields) == 0 {
		wanted = k.defaults(env.ECS())
	}
	for f := range (wanted &^ k.known).all {
		env.Warnf(plugin.CodeSuspicious, env.Within("fields", fieldNames[f].option),
			"%s is never added from a %s database", fieldNames[f].option, reader.Metadata.DatabaseType)
	}
	wanted &= k.known
	allowance := cache.NewAllowance(env)
	return &database{
		path: path, reader: reader, schema: newSchema(k, wanted), layout: newLayout(k, wanted, env.ECS()),
		allowance: allowance, addresses: cache.New[string, event.Value](o.CacheSize, allowance),
		records: cache.New[uintptr, string](o.CacheSize, allowance),
	}
}

func findDefault(databaseType string, env *plugin.Env, dirs []string) string {
	if load.SiteOf(env).GeoIPDir != "" {
		dirs = append([]string{load.SiteOf(env).GeoIPDir}, dirs...)
	}
	name := "GeoLite2-" + databaseType + ".mmdb"
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	env.Warnf(plugin.CodeMissingFile, env.At("database"), "geoip has no database, so every lookup will fail: there is no %s in %s",
		name, strings.Join(dirs, ", ")).
		Hintf("it is free from https://dev.maxmind.com/geoip/geolite2-free-geolocation-data; " +
			"fetch it with geoipupdate, or name its folder in SLUICE_GEOIP_DIR, or set the option database")
	return ""
}

func parseFields(names []string, env *plugin.Env) (set fieldSet) {
	var known []string
	for _, f := range fieldNames {
		known = append(known, f.option)
	}
	for _, name := range names {
		lower := strings.ToLower(name)
		if i := slices.Index(known, lower); i >= 0 {
			set |= 1 << i
			continue
		}
		env.Errorf(plugin.CodeInvalidOption, env.Within("fields", name), "geoip has no field %q", name).
			Hintf("%s", spelling.Hint(lower, known, "the fields are "+strings.Join(known, ", ")))
	}
	return set
}
