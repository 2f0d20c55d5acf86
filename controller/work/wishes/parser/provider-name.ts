import { KNOWN_PROVIDERS, type ProviderName } from '../../../../protocol/agents';
import { plain } from './blocks';

/** Where a remark begins, as in `opencode (it is cheaper)`. */
const REMARK = / ?[(–—]| - |[.:;] | (?:because|since|as|for) |, (?=because|since|as |for |which|it )/i;
const MAKERS = '(?:anthropic|openai|google|github)?';

/** The value of a Provider label or cell, without its Markdown and its remark. */
export function providerWords(raw: string): string {
  const words = plain(raw);
  return (words.split(REMARK)[0] || words).trim();
}

/** The provider that this stands for, by its name or its program's: `gemini`, `Gemini CLI`, `GitHub Copilot`. */
export function providerNamed(raw: string): ProviderName | undefined {
  const letters = providerWords(raw)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
  return KNOWN_PROVIDERS.find((name) => new RegExp(`^${MAKERS}${name}(?:code)?(?:cli)?$`).test(letters));
}
