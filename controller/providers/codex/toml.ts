export type TomlValue = string | number | boolean | TomlValue[] | { [key: string]: TomlValue };

/** A value on one line, as `codex -c key=value` takes it. TOML libraries write whole documents only. */
export function toml(value: TomlValue): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(',')}]`;
  if (typeof value === 'object') {
    const pairs = Object.entries(value).map(([key, member]) => `${toml(key)}=${toml(member)}`);
    return `{${pairs.join(',')}}`;
  }
  // A JSON string is a valid TOML string, except that TOML wants DEL escaped.
  return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
}
