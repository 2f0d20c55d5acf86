import path from 'node:path';
import { readIfReadable } from '../../support/files';
import type { Environment } from '../../support/programs';

/** Where programs keep their logins, from the home folder. */
const IN_HOME = [
  ...['.ssh', '.gnupg', '.password-store', '.netrc', '.git-credentials', '.pgpass', '.my.cnf'],
  ...['.aws', '.azure', '.kube', '.vault-token', '.terraform.d', '.terraformrc'],
  ...['.pypirc', '.gem/credentials', '.cargo/credentials', '.cargo/credentials.toml'],
  ...['.bash_history', '.zsh_history', '.local/share/keyrings', '.mozilla'],
  ...['Library/Keychains', 'Library/Cookies'],
];
/** The same, from the folder for settings. */
const IN_CONFIG = ['gh', 'hub', 'glab-cli', 'git/credentials', 'gcloud', 'op', 'google-chrome', 'chromium'];
/** Variables that name another place for one of those. */
const MOVED_BY = ['GH_CONFIG_DIR', 'GNUPGHOME', 'KUBECONFIG', 'AWS_SHARED_CREDENTIALS_FILE', 'NETRC'];
/** Settings that a build needs, so they are hidden only if they hold a login. */
const MAY_HOLD_LOGIN = [
  ...['.yarnrc', '.yarnrc.yml', '.bundle/config', '.config/pip/pip.conf', '.pip/pip.conf'],
  ...['.m2/settings.xml', '.gradle/gradle.properties', '.docker/config.json'],
];
const LOGIN = /auth|token|password|secret|\bkey\b|:\/\/[^/\s]+@|^BUNDLE_\w+__\w+: *"?[^\s/]+:/im;

const SECRET_NAME =
  /(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|PRIVATE)?KEY|PAT|AUTH(TOKEN)?)(_|$)|^PGPASSWORD$/i;

export function credentialFiles(home: string, env: Environment): string[] {
  const config = env.XDG_CONFIG_HOME ?? path.join(home, '.config');
  const mayHoldLogin = [userNpmrc(home, env), ...MAY_HOLD_LOGIN.map((name) => path.join(home, name))];
  return [
    ...IN_HOME.map((name) => path.join(home, name)),
    ...IN_CONFIG.map((name) => path.join(config, name)),
    ...MOVED_BY.flatMap((name) => env[name] ?? []).filter((file) => path.isAbsolute(file)),
    ...mayHoldLogin.filter((file) => LOGIN.test(readIfReadable(file))),
  ];
}

export function userNpmrc(home: string, env: Environment): string {
  return env.NPM_CONFIG_USERCONFIG ?? env.npm_config_userconfig ?? path.join(home, '.npmrc');
}

/** The settings of an .npmrc, which name the registries, without its logins. */
export function withoutLogins(npmrc: string): string {
  // A key may start with a scope or a registry, whose own name says nothing.
  const keyOf = (line: string): string => line.split('=')[0]?.split(':').at(-1) ?? '';
  return npmrc
    .split('\n')
    .map((line) => line.replace(/:\/\/[^/\s]+@/, '://'))
    .filter((line) => !/^\s*[#;]/.test(line) && !LOGIN.test(keyOf(line)))
    .join('\n');
}

export function secretVariables(env: Environment): string[] {
  return Object.keys(env).filter(
    (name) => name === 'GENIE_DATABASE_URL' || (SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_')),
  );
}
