import type { Model } from '../model/model';
import { notificationLevel, notify } from './notify';

/** Shows each budget warning once, however many of a team's agents carry it. */
export function announceBudgetWarnings(model: Model): { dispose(): void } {
  const shown = new Set<string>();
  return model.onDidChange(() => {
    for (const { budgetWarning, activity } of model.agents) {
      // Only an agent at work can run into its budget.
      if (budgetWarning === null || activity !== 'working' || shown.has(budgetWarning)) continue;
      shown.add(budgetWarning);
      if (notificationLevel() !== 'off') notify('warning', budgetWarning);
    }
  });
}
