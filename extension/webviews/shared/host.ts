import type { Contract, Draft, Frame, FromPage, Subject, ToPage } from '../contracts';
import { setVisible } from './keyboard';

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  setState(state: { subject: Subject }): void;
};

export type Ask<Shape extends Contract> = <Name extends keyof Shape['requests'] & string>(
  name: Name,
  params: Shape['requests'][Name]['params'],
) => Promise<Shape['requests'][Name]['result']>;

export type Tell<Shape extends Contract> = <Name extends keyof Shape['requests'] & string>(
  name: Name,
  params: Shape['requests'][Name]['params'],
) => void;

const vscode = acquireVsCodeApi();
const awaited = new Map<number, { resolve: (result: unknown) => void; reject: (error: Error) => void }>();
let lastId = 0;

export function keepDrafts(drafts: Draft[]): void {
  vscode.postMessage({ type: 'drafts', drafts });
}

export function askerFor<Shape extends Contract>(): Ask<Shape> {
  return (name, params) =>
    new Promise<unknown>((resolve, reject) => {
      awaited.set(++lastId, { resolve, reject });
      vscode.postMessage({ type: 'request', id: lastId, name, params });
    });
}

export function tellerFor<Shape extends Contract>(): Tell<Shape> {
  return (name, params) => vscode.postMessage({ type: 'request', name, params });
}

export function connect<View>(onFrame: (frame: Frame<View>) => void): void {
  window.addEventListener('message', ({ data: message }: MessageEvent<ToPage<View>>) => {
    if (message.type === 'frame') {
      vscode.setState({ subject: message.frame.subject });
      onFrame(message.frame);
      return;
    }
    if (message.type === 'sight') {
      setVisible(message.isVisible);
      return;
    }
    const request = awaited.get(message.id);
    awaited.delete(message.id);
    if (message.type === 'reply') request?.resolve(message.result);
    else request?.reject(new Error(message.message));
  });
  vscode.postMessage({ type: 'ready' });
}
