// Works out how much of the stage a notch, the home bar, WeChat's menu and our own buttons take.

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */

/**
 * Returns the points that are taken of the stage's left, top, right and bottom.
 * @param {Box} stage In the window, whose top is under the navigation bar unless the page has its own.
 * @param {Box} buttons The strip that is kept for them, which is empty if it is not laid out.
 */
export function insetsOf(stage, buttons) {
  const { safeArea, screenWidth, screenHeight, screenTop = 0 } = wx.getWindowInfo();
  /** @type {Box} Some phones give none. */
  let safe = safeArea || { left: 0, top: 0, right: screenWidth, bottom: screenHeight };
  // The area may be that of the upright phone, and then the notch is on either side.
  if (screenWidth > screenHeight && safe.bottom > screenHeight) safe = { left: safe.top, top: 0, right: screenWidth - safe.top, bottom: screenHeight };
  const top = Math.max(safe.top, wx.getMenuButtonBoundingClientRect().bottom) - screenTop;
  const bottom = Math.min(safe.bottom - screenTop, buttons.bottom > buttons.top ? buttons.top : Infinity);
  return [safe.left - stage.left, top - stage.top, stage.right - safe.right, stage.bottom - bottom].map((inset) => Math.max(inset, 0) || 0);
}
