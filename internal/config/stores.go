package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/text/yamlfile"
)

// stores takes the file's "stores" section as text, for a flag or a variable.
func stores(to *map[string]backend.Config) Value {
	parse := func(dir, text string) (map[string]backend.Config, error) {
		node, err := yamlfile.Parse(text)
		if err != nil {
			return nil, err
		}
		return readStores(dir, node)
	}
	names := func(configs map[string]backend.Config) string {
		return strings.Join(slices.Sorted(maps.Keys(configs)), ",")
	}
	return field[map[string]backend.Config]{to, "yaml", parse, names}
}

func readStores(dir string, node ast.Node) (map[string]backend.Config, error) {
	entries, err := mapping(node)
	if err != nil {
		return nil, err
	}
	configs := map[string]backend.Config{}
	for _, entry := range entries {
		name := entry.Key.GetToken().Value
		if name == LocalStore {
			return nil, errorAt(entry.Key, "the store named %s is built in; move it with store_dir, or choose another name", name)
		}
		cfg, err := readStore(entry.Value)
		if err != nil {
			return nil, err
		}
		if cfg.Path != "" {
			cfg.Path, err = absolute(dir, cfg.Path)
		}
		if err == nil {
			_, err = backend.New(name, cfg)
		}
		if err != nil {
			return nil, errorAt(entry.Key, "store %q: %w", name, err)
		}
		configs[name] = cfg
	}
	return configs, nil
}

// readStore fills a store.Config by its yaml tags, under the same rules for
// keys and values as the other settings.
func readStore(node ast.Node) (cfg backend.Config, err error) {
	entries, err := mapping(node)
	if err != nil {
		return cfg, err
	}
	fields := map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(&cfg).Elem().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		fields[key] = value
	}
	for _, entry := range entries {
		key := keyOf(entry)
		switch field, known := fields[key]; {
		case !known:
			return cfg, errorAt(entry.Key, "a store has no setting %q%s", key, Suggest(key, slices.Sorted(maps.Keys(fields))))
		case yamlfile.IsNull(entry.Value):
		case field.Kind() == reflect.String:
			var text string
			text, err = scalar(entry.Value)
			field.SetString(text)
		default:
			err = yaml.NodeToValue(entry.Value, field.Addr().Interface())
		}
		if err != nil {
			return cfg, errorAt(entry.Key, "%s: %w", key, err)
		}
	}
	return cfg, nil
}
