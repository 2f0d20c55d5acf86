// Secretlint's rules. Only the scan's thread loads this.
import { lintSource } from '@secretlint/core';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintCoreConfig, SecretLintCoreResultMessage } from '@secretlint/types';
import { isOpaque, isPlaceholder } from './values';

export interface Match {
  start: number;
  end: number;
  what: string;
  /** Identifies the secret wherever it moves. Each of its lines appears verbatim in the text. */
  secret: string;
}

/**
 * `filter-comments` would let a comment hide a secret. `gcp` reads from disk, and its keys
 * are found as PEM or by name.
 */
const LEFT_OUT = /-(filter-comments|gcp)$/;
const CONFIG: SecretLintCoreConfig = {
  rules: rules
    .filter(({ meta }) => !LEFT_OUT.test(meta.id))
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } })),
};

const NAMES: Record<string, string> = {
  AWSAccessKeyID: 'an AWS access key ID',
  AWSSecretAccessKey: 'an AWS secret access key',
  PackageJSON_xOauthToken: 'a GitHub token',
  GITHUB_TOKEN: 'a GitHub token',
  Npmrc_authToken: 'an npm token',
  NPM_ACCESS_TOKEN: 'an npm token',
  SLACK_TOKEN: 'a Slack token',
  IncomingWebhook: 'a Slack webhook',
  OPENAI_TOKEN: 'an OpenAI key',
  ANTHROPIC_API_KEY: 'an Anthropic key',
  LINEAR_API_TOKEN: 'a Linear token',
  SENDGRID_KEY: 'a SendGrid key',
  SHOPIFY_KEY: 'a Shopify key',
  OPS_TOKEN: 'a 1Password token',
};

/** What a rule reports although it is no secret. */
const HARMLESS: Record<string, RegExp> = {
  AWSAccountID: /^/,
  // Prefixes other than AKIA and ASIA identify users, roles and policies, not keys.
  AWSAccessKeyID: /^(?!AKIA|ASIA)|EXAMPLE$/,
  Npmrc_authToken: /^(\s|["']?[$<]|["']{2})/,
  SLACK_TOKEN: /^\D*$/,
};

const LOGIN = /^(.*?:\/\/[^:]*:)([^@]*)@([\w.-]*)/;
const LOCAL_HOST = /^([\w-]*|127\.0\.0\.1|0\.0\.0\.0|host\.docker\.internal)$/;
const EXAMPLE_HOST = /(^|\.)example(\.[a-z]+)?\.?$/i;
/** Matches any PEM private key, because secretlint misses short elliptic-curve keys, encrypted keys and PGP keys. */
const PEM =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[^]{0,200}?[A-Za-z\d+/]{60})(?:(?!-----)[^]){60,20000}-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;

/** The file's name matters to the rules for `.npmrc` and `package.json`. */
export async function ruleMatches(text: string, file: string): Promise<Match[]> {
  const { messages } = await lintSource({
    // Secretlint would drop a byte order mark, and so shift every position.
    source: { content: text.replace(/^\uFEFF/, ' '), filePath: file, ext: '', contentType: 'text' },
    options: { config: CONFIG, noPhysicFilePath: true },
  });
  const keys = [...text.matchAll(PEM)].map((found) => privateKey(found[0], found.index));
  return [...keys, ...messages.flatMap((message) => matchOf(message, text) ?? [])];
}

function matchOf({ messageId, range, data }: SecretLintCoreResultMessage, text: string): Match | null {
  // Some rules give a range that starts at the secret's label, and ends too early.
  const [reported] = Object.values<unknown>(data ?? {});
  const secret = typeof reported === 'string' ? reported : text.slice(...range);
  const start = text.indexOf(secret, range[0]);
  if (HARMLESS[messageId]?.test(secret)) return null;
  if (messageId === 'PrivateKey') return privateKey(secret, start);
  const login = /^BasicAuth$|Connection$/.test(messageId) && LOGIN.exec(secret);
  if (!login) return { start, end: start + secret.length, secret, what: NAMES[messageId] ?? 'a secret' };
  const [, lead = '', password = '', host = ''] = login;
  // Allow logins like postgres:postgres@localhost, which compose files and CI scripts are full of.
  if (LOCAL_HOST.test(host) && !isOpaque(password)) return null;
  if (EXAMPLE_HOST.test(host) && (isPlaceholder(password) || /^(bar|pwd|passwd)$/.test(password)))
    return null;
  const at = start + lead.length;
  return { start: at, end: at + password.length, secret: `:${password}@`, what: 'a password in a URL' };
}

function privateKey(block: string, start: number): Match {
  const lines = block.replace(/\\[nr]/g, '\n').match(/[A-Za-z\d+/]{16,}/g) ?? [block];
  return { start, end: start + block.length, secret: lines.join('\n'), what: 'a private key' };
}
