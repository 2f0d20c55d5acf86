import path from 'node:path';
import type { Environment } from '../../support/programs';

/** Where programs keep their logins, from the home folder. */
const IN_HOME = [
  ...['.ssh', '.gnupg', '.password-store', '.netrc', '.git-credentials', '.pgpass', '.my.cnf'],
  ...['.aws', '.azure', '.kube', '.docker/config.json', '.vault-token', '.terraform.d', '.terraformrc'],
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.pypirc', '.gem/credentials', '.bundle/config'],
  ...['.cargo/credentials', '.cargo/credentials.toml', '.m2/settings.xml', '.gradle/gradle.properties'],
  ...['.bash_history', '.zsh_history', '.local/share/keyrings', '.mozilla'],
  ...['Library/Keychains', 'Library/Cookies'],
];
/** The same, from the folder for settings. */
const IN_CONFIG = ['gh', 'hub', 'glab-cli', 'git/credentials', 'gcloud', 'op', 'google-chrome', 'chromium'];
/** Variables that name another place for one of those. */
const MOVED_BY = ['GH_CONFIG_DIR', 'GNUPGHOME', 'KUBECONFIG', 'AWS_SHARED_CREDENTIALS_FILE', 'NETRC'];

const SECRET_NAME =
  /(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|PRIVATE)?KEY|PAT|AUTH(TOKEN)?)(_|$)|^PGPASSWORD$/i;

export function credentialFiles(home: string, env: Environment): string[] {
  const config = env.XDG_CONFIG_HOME ?? path.join(home, '.config');
  return [
    ...IN_HOME.map((name) => path.join(home, name)),
    ...IN_CONFIG.map((name) => path.join(config, name)),
    ...MOVED_BY.flatMap((name) => env[name] ?? []).filter((file) => path.isAbsolute(file)),
  ];
}

export function secretVariables(env: Environment): string[] {
  return Object.keys(env).filter(
    (name) => name === 'GENIE_DATABASE_URL' || (SECRET_NAME.test(name) && !name.startsWith('GIT_CONFIG_')),
  );
}
