import { browserStore } from './storage.js';

/** The page follows the system's theme until the button is pressed. */
export function themeToggle(button: HTMLElement): void {
  const { dataset } = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)');
  let chosen = browserStore.read<'light' | 'dark'>('theme');
  const show = (): void => {
    dataset.theme = chosen ?? (system.matches ? 'dark' : 'light');
    button.textContent = dataset.theme === 'dark' ? 'Light theme' : 'Dark theme';
  };
  button.addEventListener('click', () => {
    chosen = dataset.theme === 'dark' ? 'light' : 'dark';
    browserStore.write('theme', chosen);
    show();
  });
  system.addEventListener('change', show);
  show();
}
