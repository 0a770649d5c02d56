import { findProgram } from '@toolgate/testkit';
import axe from 'axe-core';
import { chromium, type Browser, type Locator, type Page } from 'playwright-core';

/** Restricts the browser to loopback hosts. */
const OFFLINE_ARGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--disable-sync',
  '--no-pings',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

export function launchChromium() {
  const installHint = 'Install it (Debian: apt-get install chromium), or set TOOLGATE_CHROMIUM_BIN to its directory.';
  return chromium.launch({
    args: OFFLINE_ARGS,
    executablePath: findProgram('chromium', process.env.TOOLGATE_CHROMIUM_BIN, installHint),
  });
}

/** Page object for one console tab. It locates elements by ARIA role and label. */
export class ConsolePage {
  /** Uncaught errors, Content Security Policy violations, and requests to other hosts. */
  readonly violations: string[] = [];

  private constructor(
    readonly page: Page,
    private readonly url: string,
  ) {
    page.setDefaultTimeout(20_000);
    page.on('pageerror', ({ message }) => this.violations.push(message));
    page.on(
      'console',
      (message) => /Content.Security.Policy/i.test(message.text()) && this.violations.push(message.text()),
    );
    page.on('request', (request) => !request.url().startsWith(url) && this.violations.push(request.url()));
  }

  static async create(browser: Browser, url: string) {
    const page = await browser.newPage({ reducedMotion: 'reduce', permissions: ['clipboard-read', 'clipboard-write'] });
    const consolePage = new ConsolePage(page, url);
    await page.goto(url);
    return consolePage;
  }

  async signIn(key: string) {
    await this.page.getByLabel('Key', { exact: true }).fill(key);
    await this.page.keyboard.press('Enter');
  }

  async open(path: string) {
    await this.page.goto(`${this.url}/ui/${path}`);
  }

  /** The topmost dialog, or else the page. */
  get activeLayer(): Locator {
    return this.page.locator('#root, [role=dialog][aria-modal=true]').last();
  }

  click(name: string, role: 'button' | 'link' | 'tab' | 'menuitem' | 'option' = 'button') {
    const scope = role === 'menuitem' || role === 'option' ? this.page : this.activeLayer;
    return scope
      .getByRole(role, { name, exact: role !== 'option' })
      .first()
      .click();
  }

  confirm(verb: string) {
    const dialog = this.page.getByRole('dialog').filter({ has: this.page.getByRole('button', { name: 'Cancel' }) });
    return dialog.getByRole('button', { name: verb, exact: true }).click();
  }

  fill(label: string, text: string) {
    return this.activeLayer.getByLabel(label).and(this.page.locator('input, textarea')).first().fill(text);
  }

  async selectOption(label: string, option: string) {
    await this.fill(label, option);
    await this.click(option, 'option');
    await this.page.keyboard.press('Tab');
  }

  text(label?: string) {
    return (label ? this.activeLayer.getByLabel(label, { exact: true }).first() : this.activeLayer).innerText();
  }

  /** Waits for loading to finish, then returns the axe violations in the dark and light themes. */
  async findAccessibilityViolations() {
    await this.page.waitForFunction(
      () => document.querySelector('h1') && !document.querySelector('[aria-label=Loading]'),
    );
    await this.page.evaluate(axe.source);
    const messages: string[] = [];
    for (const colorScheme of ['dark', 'light'] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
      const { violations } = await this.page.evaluate(async () => {
        await Promise.allSettled(
          document
            .getAnimations()
            .flatMap((animation) => (animation instanceof CSSTransition ? animation.finished : [])),
        );
        const tags = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'];
        return (globalThis as unknown as { axe: typeof axe }).axe.run({ runOnly: tags, resultTypes: ['violations'] });
      });
      messages.push(...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`)));
    }
    return messages;
  }
}
