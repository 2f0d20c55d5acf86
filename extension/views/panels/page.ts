import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';

export type PageName = 'transcript' | 'approvals' | 'team' | 'report';

/** Loads a bundle of dist/webviews/. Nothing else can run there, and nothing can reach the network. */
export function loadPage(webview: vscode.Webview, extensionUri: vscode.Uri, name: PageName | 'writer'): void {
  const folder = vscode.Uri.joinPath(extensionUri, 'dist/webviews');
  const urlOf = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
  const nonce = randomBytes(16).toString('base64');
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; font-src ${webview.cspSource}; base-uri 'none'; form-action 'none'`;
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Genie ${name}</title>
    <link rel="stylesheet" nonce="${nonce}" href="${urlOf(`${name}.css`)}">
    <script defer nonce="${nonce}" src="${urlOf(`${name}.js`)}"></script>
  </head>
  <body></body>
</html>`;
}
