import { createTheme, type CSSVariablesResolver } from '@mantine/core';

const closeButtonProps = { 'aria-label': 'Close' };

export const theme = createTheme({
  primaryColor: 'indigo',
  primaryShade: 7,
  defaultRadius: 'md',
  respectReducedMotion: true,
  cursorType: 'pointer',
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  headings: {
    fontWeight: '650',
    sizes: { h1: { fontSize: '1.45rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.9rem' } },
  },
  colors: {
    dark: [
      '#e2e5ec',
      '#c3c8d4',
      '#a0a7b6',
      '#7d8596',
      '#343a48',
      '#2a2f3b',
      '#222631',
      '#191c25',
      '#12141b',
      '#0d0f14',
    ],
  },
  components: {
    Badge: { defaultProps: { tt: 'none', fw: 500, radius: 'sm', variant: 'default' } },
    Combobox: { defaultProps: { shadow: 'md' } },
    Drawer: { defaultProps: { position: 'right', size: 'xl', padding: 'lg', closeButtonProps } },
    Modal: { defaultProps: { padding: 'lg', closeButtonProps } },
    Notification: { defaultProps: { closeButtonProps, withBorder: true } },
    Select: { defaultProps: { clearButtonProps: { 'aria-label': 'Clear' } } },
    Tabs: { defaultProps: { keepMounted: false } },
    // Names may hold commas.
    TagsInput: { defaultProps: { splitChars: [], limit: 50 } },
  },
});

/** Mantine's default grays and reds do not meet WCAG AA contrast. */
export const resolveCssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--canvas': '#f7f8fa',
    '--mantine-color-dimmed': '#5b6472',
    '--mantine-color-placeholder': '#6b7482',
    '--mantine-color-error': '#c02626',
    '--mantine-color-anchor': '#3b5bdb',
    '--mantine-color-text': '#1a1d26',
    '--mantine-color-red-filled': '#c92a2a',
    '--mantine-color-red-filled-hover': '#b02525',
    '--mantine-color-red-light-color': '#a61e1e',
    '--mantine-color-yellow-light-color': '#7a4a00',
    '--mantine-color-teal-light-color': '#066649',
  },
  dark: {
    '--canvas': '#12141b',
    '--mantine-color-dimmed': '#a0a7b6',
    '--mantine-color-placeholder': '#9199a9',
    '--mantine-color-error': '#ff8787',
    '--mantine-color-anchor': '#91a7ff',
    '--mantine-color-red-light': '#42202a',
    '--mantine-color-yellow-light': '#3d3318',
    '--mantine-color-red-filled': '#c92a2a',
    '--mantine-color-red-filled-hover': '#b02525',
  },
});
