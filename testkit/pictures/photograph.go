package main

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
)

// photograph saves a page as a small PNG, 800 CSS pixels wide and as tall as what it paints.
func photograph(ctx context.Context, scratch, page, name string) error {
	pageFile := filepath.Join(scratch, "page.html")
	shotFile := filepath.Join(scratch, "shot.png")
	if err := os.WriteFile(pageFile, []byte(`<!doctype html><meta charset="utf-8">`+page), 0o600); err != nil {
		return err
	}
	// Chromium's sandbox refuses to start as root, and the page is our own.
	if _, err := output(exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--disable-background-networking",
		"--user-data-dir="+filepath.Join(scratch, "chromium"), "--window-size=800,1200", "--force-device-scale-factor=2",
		"--hide-scrollbars", "--default-background-color=00000000", "--virtual-time-budget=10000",
		"--screenshot="+shotFile, "file://"+pageFile)); err != nil {
		return err
	}
	shot, err := os.ReadFile(shotFile)
	if err != nil {
		return err
	}
	picture, err := png.Decode(bytes.NewReader(shot))
	if err != nil {
		return err
	}
	var cropped bytes.Buffer
	if err := png.Encode(&cropped, paintedPart(picture)); err != nil {
		return err
	}
	shrink := exec.CommandContext(ctx, "pngquant", "--force", "--strip", "--nofs", "--speed=1", "--output", name, "48", "-")
	shrink.Stdin = &cropped
	_, err = output(shrink)
	return err
}

// paintedPart cuts off the transparent rows at the bottom.
func paintedPart(picture image.Image) image.Image {
	area := picture.Bounds()
	for ; area.Max.Y > 0; area.Max.Y-- {
		if _, _, _, alpha := picture.At(area.Dx()/2, area.Max.Y-1).RGBA(); alpha > 0 {
			break
		}
	}
	part := image.NewNRGBA(area)
	draw.Draw(part, area, picture, image.Point{}, draw.Src)
	return part
}
