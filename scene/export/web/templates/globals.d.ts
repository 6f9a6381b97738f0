// The libraries that the page loads as it runs, and the parts of browsers that TypeScript does not know.

declare const THREE: typeof import("three") & typeof import("three/addons/loaders/GLTFLoader.js");
// These two have no types for the versions that the page loads.
declare const AFRAME: any;
declare const MINDAR: any;

interface AFrameScene extends HTMLElement {
  object3D: import("three").Scene;
  camera: import("three").PerspectiveCamera;
  renderer: import("three").WebGLRenderer;
  canvas: HTMLCanvasElement;
  frame?: XRFrame;
}

interface Window { alphastage?: import("./main.js").App }
interface Navigator { audioSession?: { type: string } }

// The export writes a style sheet into app.js as a string.
declare module "*.css" {
  const text: string;
  export default text;
}
