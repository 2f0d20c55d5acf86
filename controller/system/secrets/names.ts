// What a file's name says about it.
import path from 'node:path';

const NOT_FILLED_IN = /[._-](example|sample|template|tmpl|tpl|dist|defaults|schema)\b/i;
const OTHER_FORMAT = /\.([cm]?[jt]s|json|md|vault|enc|gpg|age)$/;

/** `.env`, `.env.local` and the like. */
export function isDotenv(file: string): boolean {
  const name = path.basename(file);
  return /^\.env(\.|$)/.test(name) && !NOT_FILLED_IN.test(name) && !OTHER_FORMAT.test(name);
}

/** Also matches files such as `prod.env` and `.envrc`, which projects may commit on purpose. */
export function isDotenvLike(file: string): boolean {
  const name = path.basename(file);
  return isDotenv(name) || (/\.env$|^\.(envrc|flaskenv|dev\.vars)\b/.test(name) && !NOT_FILLED_IN.test(name));
}

export function isKeyFile(file: string): boolean {
  return /^id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]+)?$|\.(p12|pfx)$/.test(path.basename(file));
}
