import * as vscode from 'vscode';
import type { PlanState } from '../../protocol/plans';
import type { Genie } from '../genie';

/**
 * Opens a planner's wish when it becomes ready; not one that already was when the window opened, which Needs You has.
 * It opens to the side and takes no focus, since the user may be typing.
 */
export function openReadyPlans({ model, wishes }: Genie): vscode.Disposable {
  const states = new Map<string, PlanState>();
  const listener = model.onDidChange(() => {
    for (const { id, plan, remote } of model.agents) {
      if (!plan || remote) continue;
      const before = states.get(id) ?? plan.state;
      states.set(id, plan.state);
      if (plan.state !== 'ready' || before === 'ready') continue;
      void wishes.read();
      void vscode.window.showTextDocument(vscode.Uri.file(plan.file), {
        viewColumn: vscode.ViewColumn.Beside,
        preview: false,
        preserveFocus: true,
      });
    }
  });
  return vscode.Disposable.from(listener);
}
