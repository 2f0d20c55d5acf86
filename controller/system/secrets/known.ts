import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { parseEnv } from 'node:util';
import type { Environment } from '../../support/programs';
import { isDotenvLike } from './names';
import { isOpaque, isPath, isPlaceholder } from './values';

export interface KnownSecret {
  value: string;
  /** Reads like "the value of API_TOKEN in .env". */
  source: string;
}

/** Anything shorter turns up in honest code by chance. */
const MIN_LENGTH = 6;
/** A name that says that its value is a secret. */
const SECRET_NAME =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|(^|_)PASS|_PWD|(API|SECRET|PRIVATE|ACCESS|MASTER|SIGNING|ENCRYPTION)_?KEY)(_?\d+)?$/i;
/** A name that only hints at it, like SORT_KEY or TOKEN_TYPE: the value decides. */
const HINTING_NAME =
  /(^|_)(KEYS?|TOKENS?|SECRETS?|PASSWORDS?|PASS|AUTH|AUTHORIZATION|CREDENTIALS?|PAT|SALT|COOKIE|DSN|WEBHOOK)(_|$)/i;
const URL_PARTS = /^[a-z][\w+.:-]*:\/\/(?:([^:/@]*)(?::([^/]*))?@)?[^/?]*(.*)$/i;

/** The values that no commit may hold. `envFiles` are absolute; those that are missing or not dotenv-like are skipped. */
export function knownSecrets(env: Environment, envFiles: string[]): KnownSecret[] {
  const sources = new Map<string, string>();
  const add = (variables: NodeJS.Dict<string>, place: string, isCopied: boolean): void => {
    for (const [name, whole = ''] of Object.entries(variables)) {
      for (const value of secretsIn(name, whole.trim(), isCopied)) {
        if (value.length < MIN_LENGTH || isPlaceholder(value) || sources.has(value)) continue;
        sources.set(value, `${value === whole.trim() ? 'the' : 'part of the'} value of ${name} in ${place}`);
      }
    }
  };
  for (const file of envFiles.filter(isDotenvLike)) {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) continue;
    add(parseEnv(new TextDecoder().decode(readFileSync(file))), path.basename(file), true);
  }
  add(env, "the team's environment", false);
  return [...sources].map(([value, source]) => ({ value, source }));
}

function secretsIn(name: string, value: string, isCopied: boolean): string[] {
  const isNamed = SECRET_NAME.test(name);
  const isSuspect = isCopied || isNamed || HINTING_NAME.test(name);
  const url = URL_PARTS.exec(value);
  if (url) {
    const [, user = '', password = '', rest = ''] = url;
    const parameters = [...rest.matchAll(/[?&;](\w+)=([^&;#]+)/g)];
    return [
      ...(password === user ? [] : [password]),
      ...parameters.flatMap(([, key = '', text = '']) => secretsIn(key, text, false)),
      ...(isSuspect ? [user, ...rest.split(/[/?&;=#]/)].filter(isOpaque) : []),
    ].flatMap((part) => [part, unescape(part)]);
  }
  if (isPath(value)) return [];
  if (isNamed) return [value];
  return isSuspect ? [value.replace(/^(Bearer|Basic) /, '')].filter(isOpaque) : [];
}
