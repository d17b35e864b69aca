// The camera. The browser alone owns it, and Python only tells it what to show.
//
// viser's own camera messages move it relative to the pose that the page last reported, so a late
// report would undo or tilt a move. Nothing here depends on a report.
{
  const PAN_KEYS = {
    ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
    KeyA: [-1, 0], KeyD: [1, 0], KeyW: [0, -1], KeyS: [0, 1], KeyE: [0, -1], KeyQ: [0, 1],
  };
  const PAN_STEP = 0.05; // Of the view's height, for each press or repeat of a key.
  const CLICK_SLIP = 10; // Pixels. A press that moves less is a click, and drags nothing.
  const DOT = 9; // Pixels across, of a body that has no collider and is as far as the target.
  // As CSS, since viser's background image is lost once the near plane is over 1 m away.
  const SKY = "linear-gradient(#11151f, #3e4a66)";
  const BACKDROP = "#1b1f2a";

  let view = null; // As `stage.view_of` describes it.
  let homeDistance = 1;
  let isUntouched = true; // Until the user moves the camera, it keeps the view fitted to the canvas.
  let orbit = null; // viser's own actions for the left button and for one finger.
  let press = null; // Where the pointer went down, until it has moved by `CLICK_SLIP`.
  let followed = [0, 0, 0]; // How far the view has moved to follow a body.
  const prepared = new WeakSet();

  const viewer = () => window.__viserMutable;

  function fit() {
    const { camera, cameraControl: controls, canvas } = viewer();
    const aspect = canvas.clientWidth / canvas.clientHeight || view.aspect;
    const backOff = Math.max(1, view.aspect / aspect);
    const offset = view.eye.map((x, i) => (x - view.target[i]) * backOff);
    const target = view.target.map((x, i) => x + followed[i]);
    camera.up.set(...view.up);
    controls.updateCameraUp();
    controls.setLookAt(...target.map((x, i) => x + offset[i]), ...target, false);
    homeDistance = Math.hypot(...offset);
    controls.minDistance = view.closest;
    viewer().configuredMaxOrbitDistance = 100 * homeDistance;
    isUntouched = true;
  }

  // Faces give way to the edges that lie on them. Edges are triangles with no area (`canvas.py`),
  // which get no normals of their own to be lit by.
  function prepareOutlines({ instancesCount, material, geometry }, renderer) {
    if (instancesCount === undefined || prepared.has(geometry)) return;
    prepared.add(geometry);
    if (material.wireframe) {
      geometry.attributes.normal.array.fill(1);
      geometry.attributes.normal.needsUpdate = true;
    } else {
      material.polygonOffset = true;
      material.polygonOffsetFactor = 1;
      // For a reversed depth buffer, three.js negates the factor but not the units.
      material.polygonOffsetUnits = renderer.capabilities.reversedDepthBuffer ? -8 : 8;
    }
  }

  // The clipping planes follow the zoom. So does the depth between the layers of a 2D world, which
  // would otherwise show in perspective from close by, and flicker from far away.
  function beforeRender(renderer) {
    const { camera, cameraControl: controls, nodeRefFromName: nodes } = viewer();
    const distance = camera.position.distanceTo(controls.getTarget(undefined, false));
    camera.fov = view.fov;
    camera.near = distance / (view.isFlat ? 2 : 100);
    camera.far = view.isFlat ? 2 * distance : 200 * Math.max(distance, homeDistance);
    camera.updateProjectionMatrix();
    viewer().scene.traverse((node) => {
      prepareOutlines(node, renderer);
      // viser's shader divides this by the point's depth.
      const dotScale = node.isPoints && node.material.uniforms?.scale;
      if (dotScale) dotScale.value = DOT * renderer.getPixelRatio() * distance;
    });
    const root = nodes[""];
    if (root) {
      root.scale.z = view.isFlat ? distance / (100 * view.metre) : 1;
      root.updateMatrix();
      root.updateMatrixWorld(true);
    }
  }

  function attach() {
    const { cameraControl: controls, canvas, scene } = viewer();
    orbit = [controls.mouseButtons.left, controls.touches.one];
    scene.onBeforeRender = beforeRender;
    controls.addEventListener("control", () => (isUntouched = false));
    new ResizeObserver(() => isUntouched && fit()).observe(canvas);
    // For viser's "Reset View". viser assigns its own function each time that it renders.
    Object.defineProperty(viewer(), "resetCameraPose", { get: () => fit, set() {} });
  }

  tumble.aim = (wanted) => {
    if (view === null) attach();
    view = wanted;
    const controls = viewer().cameraControl;
    const pan = [controls.mouseButtons.right, controls.touches.three];
    [controls.mouseButtons.left, controls.touches.one] = view.isFlat ? pan : orbit;
    viewer().canvas.style.background = view.isFlat ? BACKDROP : SKY;
    controls.dollyToCursor = view.isFlat;
    fit();
  };

  // An exported page replays its messages on each loop and seek, which must leave the camera alone.
  tumble.aimOnce = (wanted) => view === null && tumble.aim(wanted);

  // It keeps whatever the user has panned, orbited and zoomed.
  tumble.follow = (...offset) => {
    if (view !== null) {
      const controls = viewer().cameraControl;
      const target = controls.getTarget().toArray();
      controls.moveTo(...target.map((x, i) => x + offset[i] - followed[i]), false);
    }
    followed = offset;
  };

  tumble.lookAt = (x, y, z) => {
    viewer().cameraControl.moveTo(x, y, view?.isFlat ? 0 : z, false);
    isUntouched = false;
  };

  // This runs after the panel's handlers and before viser's, which would orbit.
  document.documentElement.addEventListener("keydown", (event) => {
    const way = PAN_KEYS[event.code];
    if (!way || view === null || event.target.matches("input, textarea, select")) return;
    const isForSlider = event.target.matches("[role=slider]");
    if (isForSlider || view.isFlat) event.stopPropagation();
    if (isForSlider || event.ctrlKey || event.metaKey || event.altKey) return;
    isUntouched = false;
    if (view.isFlat) {
      const controls = viewer().cameraControl;
      const step = PAN_STEP * 2 * controls.distance * Math.tan((view.fov * Math.PI) / 360);
      controls.truck(way[0] * step, way[1] * step, true);
      event.preventDefault(); // Or a notebook would scroll.
    }
  });

  // viser starts a drag after 3 pixels, which an ordinary click can slip by.
  const capture = (type, handler) => window.addEventListener(type, handler, true);
  capture("pointerdown", (event) => {
    press = event.button === 0 && event.target.matches("canvas") ? event : null;
  });
  capture("pointermove", (event) => {
    if (press === null || event.pointerId !== press.pointerId) return;
    const slip = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY);
    if (slip < CLICK_SLIP) event.stopImmediatePropagation();
    else press = null;
  });
  capture("pointerup", () => (press = null));
  capture("pointercancel", () => (press = null));
}
