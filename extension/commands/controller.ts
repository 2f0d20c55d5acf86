import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { callerEnvironment, toGenieError } from '../../protocol/client';
import { describeEndedHold } from '../../protocol/held-place';
import type { DoctorCheck } from '../../protocol/methods/workspace';
import { describeWaiting } from '../../protocol/usage';
import { confirm, notify, withProgress } from '../ui/notify';
import { doctorReport } from '../wording/reports';
import type { Run } from './command';

const WITH_AGENTS = 'Stop with All Agents';

export const startController: Run = ({ connection }) =>
  withProgress('Starting the controller…', connection.start());

export const restartController: Run = async ({ connection }) => {
  const held = await connection.restart();
  if (held) notify('warning', describeEndedHold(held));
  confirm('Restarted the controller.');
};

export const stopController: Run = async ({ connection, paths }) => {
  const detail =
    'Agents keep running without it, but get no mail. Wishes and agents under a budget pause. Stopped agents can be resumed. This holds for every window.';
  const answer = await vscode.window.showWarningMessage(
    "Stop Genie's controller?",
    { modal: true, detail },
    'Stop',
    WITH_AGENTS,
  );
  if (!answer) return;
  const stopping = connection.apart(paths.home, ({ request }) =>
    request('controller/stop', { agents: answer === WITH_AGENTS }),
  );
  const { held, budgeted = [] } = await withProgress('Stopping the controller…', stopping);
  if (budgeted.length > 0)
    notify('warning', describeWaiting(budgeted), {
      title: 'Start Controller',
      command: 'genie.startController',
    });
  if (held) notify('warning', describeEndedHold(held));
};

export const showLog: Run = async ({ paths }) => {
  if (!existsSync(paths.log)) {
    notify('info', `Nothing has been logged to ${paths.log} yet.`);
    return;
  }
  const document = await vscode.workspace.openTextDocument(paths.log);
  const { range } = document.lineAt(document.lineCount - 1);
  await vscode.window.showTextDocument(document, { selection: range });
};

export const runDoctor: Run = async ({ connection, model, paths, reports }) => {
  const request = connection.from(model.folders[0]?.path ?? paths.home);
  const checks = request('doctor/check', { env: callerEnvironment(process.env) }).catch(
    (error: unknown): DoctorCheck[] => {
      const remedy = 'Once it runs, run the doctor again for the other checks.';
      return [{ name: 'controller', state: 'error', detail: toGenieError(error).message, remedy }];
    },
  );
  await reports.show('Genie Doctor', doctorReport(await withProgress('Checking…', checks)));
};
