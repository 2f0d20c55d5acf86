import axe from 'axe-core';
import type { FrameLocator } from 'playwright-core';

/** What axe-core finds serious or critical in a webview, a line each. */
export async function seriousViolations(panel: FrameLocator): Promise<string[]> {
  const frame = (await (await panel.locator('body').elementHandle())!.ownerFrame())!;
  await frame.evaluate(axe.source);
  const { violations, passes } = await frame.evaluate<axe.AxeResults>('axe.run()');
  if (passes.length === 0) throw new Error('axe-core checked nothing.');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}
