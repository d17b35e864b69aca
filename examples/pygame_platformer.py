"""A platform game in pygame-ce, in pixels with y down. Tumble does only the physics.

Left and right run, space jumps, and down drops through a plank.
"""

import pygame

import tumble

TILE = 40  # Pixels.
RUN, JUMP = 280, 680  # Pixels a second.
LEVEL = """\
#......................#
#......................#
#..................o...#
#................====..#
#..........o...........#
#........=====.........#
#...o..............o...#
#..====...........######
#...........o.....######
#.........=====...######
#.................######
#..@.....c......########
########################
########################""".splitlines()


def cells(letter):
    """The centre of each tile that has this letter."""
    return [
        (TILE * (x + 0.5), TILE * (y + 0.5))
        for y, row in enumerate(LEVEL)
        for x, cell in enumerate(row)
        if cell == letter
    ]


class Game:
    def __init__(self):
        self.world = world = tumble.World2D(gravity=(0, 1600), units_per_metre=TILE)
        # Outlines have no seams to catch on, as a box for each tile would.
        solid = [[cell == "#" for cell in row] for row in LEVEL]
        for outline in tumble.Chain.from_tiles(solid, TILE, y_down=True):
            world.add_collider(outline)
        plank = tumble.Rectangle((TILE, 10))
        self.planks = [
            world.add_collider(plank, position=(x, y - 15), one_way=True) for x, y in cells("=")
        ]
        self.coins = [
            world.add_collider(tumble.Circle(10), position=place, is_trigger=True)
            for place in cells("o")
        ]
        smooth = tumble.Interpolation.INTERPOLATE
        self.crates = [
            world.add_rigidbody(tumble.Rectangle((36, 36)), position=place, interpolation=smooth)
            for place in cells("c")
        ]
        self.hero = world.add_rigidbody(
            tumble.Capsule2D(13, 38),
            position=cells("@")[0],
            mass=3,
            # With friction it would cling to walls.
            material=tumble.PhysicsMaterial(friction=0, friction_combine=tumble.Combine.MINIMUM),
            constraints=tumble.Constraints.FREEZE_ROTATION,
            interpolation=smooth,
        )
        self.hero.on_trigger_enter(self.collect)
        self.held = set()

    def collect(self, coin):
        self.coins.remove(coin)
        self.world.remove(coin)

    def ground(self):
        """What the hero stands on, or None. Down is +y."""
        feet = tumble.Circle(11)
        hit = self.world.shape_cast(feet, self.hero.position, (0, 1), 10, ignore=self.hero)
        return hit.collider if hit and hit.distance > 5 and hit.normal.y < -0.5 else None

    def press(self, key):
        self.held.add(key)
        if key == pygame.K_SPACE and self.ground():
            self.hero.velocity = (self.hero.velocity.x, -JUMP)
        if key == pygame.K_DOWN:
            self.hero.drop_through()

    def advance(self, elapsed):
        way = (pygame.K_RIGHT in self.held) - (pygame.K_LEFT in self.held)
        self.hero.velocity = (RUN * way, self.hero.velocity.y)
        self.world.advance(elapsed)

    def draw(self, screen, font):
        def rectangle(color, centre, size, radius=0):
            area = pygame.FRect((0, 0), size).move_to(center=tuple(centre))
            pygame.draw.rect(screen, color, area, border_radius=radius)

        screen.fill("#1c2436")
        tiles = set(cells("#"))
        for x, y in tiles:
            rectangle("#546074", (x, y), (TILE, TILE))
            if y > TILE and (x, y - TILE) not in tiles:
                rectangle("#76b041", (x, y - 16), (TILE, 8))
        for plank in self.planks:
            rectangle("#d09a5b", plank.position, (TILE - 2, 10), 3)
        for coin in self.coins:
            pygame.draw.aacircle(screen, "#f6c945", tuple(coin.position), 10)
        for crate in self.crates:
            corner = pygame.Vector2(18, 18).rotate(crate.render_rotation)
            corners = [corner.rotate(90 * i) + tuple(crate.render_position) for i in range(4)]
            pygame.draw.polygon(screen, "#b9834f", corners)
        rectangle("#e4572e", self.hero.render_position, (26, 38), 13)
        score = f"Coins left: {len(self.coins)}" if self.coins else "You win!"
        screen.blit(font.render(score, True, "white"), (TILE + 16, 16))


def main():
    pygame.init()
    screen = pygame.display.set_mode((TILE * len(LEVEL[0]), TILE * len(LEVEL)))
    pygame.display.set_caption("Arrows run and drop, space jumps")
    game, clock, font = Game(), pygame.Clock(), pygame.Font(None, 36)
    while pygame.K_ESCAPE not in game.held:
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN:
                game.press(event.key)
            elif event.type == pygame.KEYUP and event.key != pygame.K_ESCAPE:
                game.held.discard(event.key)
            elif event.type == pygame.QUIT:
                game.held.add(pygame.K_ESCAPE)
        game.advance(min(clock.tick(60) / 1000, 0.1))
        game.draw(screen, font)
        pygame.display.flip()
    pygame.quit()


if __name__ == "__main__":
    main()
