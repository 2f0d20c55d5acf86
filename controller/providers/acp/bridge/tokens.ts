import type { TokenCounts } from '../../../../protocol/transcripts';
import { asCount, asFields } from '../../../domain/log-format';
import type { Dialect } from '../wire';

const NONE: TokenCounts = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

/** Works out what one prompt has used. Each count replaces the one before it for that prompt. */
export class TokenCounter {
  private soFar = 0;

  constructor(private readonly dialect: Pick<Dialect, 'usage' | 'updatesCountRequests'>) {}

  begin(): void {
    this.soFar = 0;
  }

  /** An update does not tell input from output, so all counts as input until the reply does. A cancelled prompt's never does. */
  afterUpdate(used: number): TokenCounts | null {
    if (!this.dialect.updatesCountRequests) return null;
    this.soFar += used;
    return { ...NONE, inputTokens: this.soFar };
  }

  afterReply(reported: unknown): TokenCounts | null {
    if (this.dialect.usage === 'response' || !reported) return null;
    const usage = asFields(reported);
    const [cacheReadTokens, cacheWriteTokens] = [
      asCount(usage.cachedReadTokens),
      asCount(usage.cachedWriteTokens),
    ];
    const [input, output] = [asCount(usage.inputTokens), asCount(usage.outputTokens)];
    // Where the total has no room for the cached tokens, they are part of the input.
    const isCacheInInput = asCount(usage.totalTokens) < input + output + cacheReadTokens + cacheWriteTokens;
    return {
      inputTokens: isCacheInInput ? Math.max(0, input - cacheReadTokens - cacheWriteTokens) : input,
      outputTokens: output + asCount(usage.thoughtTokens),
      cacheReadTokens,
      cacheWriteTokens,
    };
  }
}
