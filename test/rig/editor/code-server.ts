import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { chromium, type Browser, type Page } from 'playwright-core';
import { prefix as PREFIX } from '../../../scripts/setup/editor.mjs';
import { findChromium } from '../../../scripts/setup/programs.mjs';
import { stdoutOf } from '../run';
import { PROJECT_ROOT, type Sandbox } from '../sandbox';
import { waitFor } from '../wait';
import { makeProfile, WINDOW_SIZE, type Launcher } from './launcher';

const ENTRY = path.join(PREFIX, 'share/code-server/out/node/entry.js');
const LOOPBACK = ['--auth=none', '--bind-addr=127.0.0.1:0', '--ignore-last-opened'];
const OFFLINE = ['--disable-telemetry', '--disable-update-check', '--disable-proxy'];

export const hasCodeServer = () => existsSync(ENTRY);

/** VS Code's server on loopback, with its workbench in a headless Chromium. */
export function codeServer(box: Sandbox): Launcher {
  const profile = makeProfile(box);
  const servers: ReturnType<Sandbox['start']>[] = [];
  let browser: Browser | undefined;

  const start = (args: string[]) =>
    box.start(path.join(PREFIX, 'bin/node'), [ENTRY, ...profile.args, ...args], {
      env: { EXTENSIONS_GALLERY: '{}' },
    });

  /** code-server gives up when its own child takes over ten seconds to load, as it can on a busy machine. */
  function listen(args: string[]): Promise<string> {
    const launch = () => servers.push(start([...LOOPBACK, ...OFFLINE, ...args]));
    const output = () => servers.at(-1)!.output.stdout + servers.at(-1)!.output.stderr;
    const address = () => {
      if (output().includes('error timed out')) launch();
      return /listening on (http:\S+)/.exec(output())?.[1];
    };
    launch();
    return waitFor('code-server to listen', address, { explain: output, timeout: 180_000 });
  }

  async function serve(args: string[]): Promise<{ url: URL; page: Page }> {
    const address = await listen(args);
    const executablePath = findChromium();
    assert.ok(executablePath, 'The editor tests need Chromium. `npm test` installs it.');
    browser = await chromium.launch({
      executablePath,
      env: box.env,
      args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    });
    const page = await browser.newPage({ viewport: WINDOW_SIZE });
    page.setDefaultNavigationTimeout(180_000);
    return { url: new URL(address), page };
  }

  async function close(): Promise<void> {
    await browser?.close();
    for (const { child } of servers.splice(0)) child.kill();
  }

  return {
    extensionsDir: profile.extensionsDir,
    close,

    async install(vsix) {
      const args = ['--install-extension', vsix];
      stdoutOf(['code-server', ...args], await start(args).result);
    },

    async open(folder) {
      const { url, page } = await serve([]);
      url.searchParams.set('folder', folder);
      await page.goto(url.href);
      return page;
    },

    async runSuite(suite, target) {
      const { url, page } = await serve(['--disable-workspace-trust']);
      const remote = (file: string) => `vscode-remote://${url.host}${file}`;
      const payload = [
        ['extensionDevelopmentPath', remote(PROJECT_ROOT)],
        ['extensionTestsPath', remote(suite)],
      ];
      url.searchParams.set('payload', JSON.stringify(payload));
      if (target) url.searchParams.set(target.endsWith('.code-workspace') ? 'workspace' : 'folder', target);
      else url.searchParams.set('ew', 'true');
      try {
        const code = await new Promise<number>((resolve, reject) => {
          const lost = () => reject(new Error('The browser went away before the suite ended.'));
          page.on('close', lost).on('crash', lost);
          // The workbench calls this with the suite's exit code.
          page
            .exposeFunction('codeAutomationExit', resolve)
            .then(() => page.goto(url.href))
            .catch(reject);
        });
        assert.equal(code, 0, 'The extension host could not run the suite.');
      } finally {
        await close();
      }
    },
  };
}
